scheduler:
  yarn: {config: ../conf}
cluster:
  agents:
    node: {count: 10, cpus: 10, mem: 100GiB}
