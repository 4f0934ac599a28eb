scheduler:
  gpu_batch: {from: ../queues.yaml}
cluster:
  agents:
    east: {count: 3, cpus: 64, mem: 512GiB, gpus: 8, attributes: {rack: east}}
    west: {count: 3, cpus: 64, mem: 512GiB, gpus: 8, attributes: {rack: west}}
