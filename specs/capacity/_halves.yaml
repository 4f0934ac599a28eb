scheduler:
  capacity:
    queues:
      a: {capacity: 50%}
      b: {capacity: 50%}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB, disk: 100GiB}
    a2: {cpus: 8, mem: 16GiB, disk: 100GiB}
