cluster:
  agents:
    n: {count: 2, cpus: 2, mem: 4GiB}
