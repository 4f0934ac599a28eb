# A round picks the whole excess, however small.
scheduler:
  capacity:
    preemption: {per_round: 1, damping: 1, dead_zone: 0}
    queues: {a: {capacity: 50%}, b: {capacity: 50%}}
cluster: {agents: {n: {cpus: 100, mem: 10GiB}}}
