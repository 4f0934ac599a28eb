extends: _yarn.yaml
scheduler:
  capacity:
    reservations: true
    queues:
      a: {capacity: 0.085, user_limit_factor: 1}
      b: {capacity: 0.915}
cluster:
  agents:
    n0: {mem: 4096, cpus: 16}
    n1: {mem: 4096, cpus: 16}
