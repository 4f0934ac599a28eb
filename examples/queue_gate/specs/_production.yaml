scheduler:
  capacity: {from: ../queues.yaml}
cluster:
  agents:
    node: {count: 10, cpus: 10, mem: 100GiB}
