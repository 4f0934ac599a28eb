cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 100GiB}
    a2: {cpus: 4, mem: 8GiB, disk: 100GiB}
    a3: {cpus: 4, mem: 8GiB, disk: 100GiB}
    a4: {cpus: 4, mem: 8GiB, disk: 100GiB}
