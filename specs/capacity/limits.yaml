name: a large task may not carry a queue over its limit
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.5, max_capacity: 0.5}
      b: {capacity: 0.5}
cluster:
  agents:
    n0: {mem: 20480, cpus: 16}
steps:
  - launch_task: {name: small, count: 9, queue: a, mem: 1024, cpus: 1}
  - settle
  - launch_task: {name: large, queue: a, mem: 8192, cpus: 1}
  - settle
  - expect_usage: {queue: a, used: {mem: 9216, cpus: 9}, pending: {mem: 8192, cpus: 1}}
---
name: a limit shrinks with the cluster
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.5, max_capacity: 0.5}
      b: {capacity: 0.5}
cluster:
  agents:
    n0: {mem: 4096, cpus: 16}
    n1: {mem: 4096, cpus: 16}
steps:
  - remove_agent: n1
  - launch_task: {name: w, count: 4, queue: a, mem: 1024, cpus: 1}
  - settle
  - expect_usage: {queue: a, used: {mem: 2048, cpus: 2}, pending: {mem: 2048, cpus: 2}}
---
name: what a queue uses still counts once its entitlement is taken away
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      p:
        capacity: 0.5
        max_capacity: 0.5
        queues:
          d1: {capacity: 0.5}
          d2: {capacity: 0.5}
      b: {capacity: 0.5}
cluster:
  agents:
    n0: {mem: 8192, cpus: 16}
steps:
  - launch_task: {name: old, count: 4, queue: p.d1, mem: 1024, cpus: 1}
  - settle
  - expect_launched_tasks: {old-*: 4}
  - launch_task: {name: new, queue: p.d2, mem: 1024, cpus: 1}
  - set_entitlement: {queue: p.d1, capacity: 0, max_capacity: 0}
  - expect_killed_tasks: []
  - settle
  - expect_usage: {queue: p.d1, used: {mem: 4096, cpus: 4}}
  - expect_usage: {queue: p, used: {mem: 4096, cpus: 4}}
  - expect_usage: {queue: p.d2, used: {}, pending: {mem: 1024, cpus: 1}}
---
name: the resource that runs out is judged by the partition's totals
extends: _yarn.yaml
scheduler:
  capacity:
    calculator: dominant
    queues:
      a: {capacity: 0.5, labels: {x: {capacity: 0.5, max_capacity: 0.5}}}
      b: {capacity: 0.5, labels: {x: {capacity: 0.5}}}
cluster:
  agents:
    n0: {mem: 16384, cpus: 4, label: x}
    n1: {mem: 16384, cpus: 60}
steps:
  - launch_task: {name: w, count: 3, queue: a, label: x, mem: 1024, cpus: 1}
  - settle
  - expect_usage: {queue: a, label: x, used: {mem: 2048, cpus: 2}, pending: {mem: 1024, cpus: 1}}
  - expect_queue: {queue: a, label: x, limit: {mem: 8192, cpus: 2}, used_capacity: 1}
