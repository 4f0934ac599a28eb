scheduler:
  mesos:
    command: [python3, ../framework.py, <tmp>/state.json]
cluster:
  agents:
    small: {cpus: 1, mem: 8GiB}
    large: {cpus: 8, mem: 8GiB}
