extends: _yarn.yaml
scheduler:
  capacity:
    preemption: {}
    queues:
      a: {capacity: 0.4}
      b: {capacity: 0.4}
      c: {capacity: 0.2}
cluster:
  agents:
    n: {count: 10, mem: 10240, cpus: 16}
