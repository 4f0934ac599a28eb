scheduler: {scripted: {}}
cluster:
  agents:
    a1: {cpus: 4, mem: 4GiB, disk: 1000}
    a2: {cpus: 4, mem: 4GiB, disk: 1000}
