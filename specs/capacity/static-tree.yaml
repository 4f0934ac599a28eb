name: siblings that sum to more than 1 are refused, however slightly
description: After YARN's TestParentQueue, which lets 0.70005 pass to allow for floats.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.3}
      b: {capacity: <b>}
matrix:
  b: [0.705, 0.70005]
steps:
  - expect_refused: bad-sum
---
name: siblings that sum to exactly 1 load
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.3}
      b: {capacity: 0.7}
steps:
  - expect_queue: {queue: b, capacity: 0.7}
---
name: guarantees are exact, and limits round down to the minimum allocation
description: After YARN's TestLeafQueue.testInitializeQueue.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.085, max_capacity: 0.2}
      b: {capacity: 0.8, max_capacity: 0.99}
      c:
        capacity: 0.015
        max_capacity: 0.1
        queues:
          c1: {capacity: 1}
      d: {capacity: 0.09, max_capacity: 0.11}
      e: {capacity: 0.01, max_capacity: 0.01}
cluster:
  agents:
    n0: {mem: 51200, cpus: 16}
steps:
  - expect_queue: {queue: a, guarantee: {mem: 4352}, limit: {mem: 10240}, am_limit: {mem: 1024}}
  - expect_queue: {queue: b, guarantee: {mem: 40960}, limit: {mem: 50176}, am_limit: {mem: 5120}}
  - expect_queue: {queue: c.c1, absolute_capacity: 0.015, absolute_max_capacity: 0.1}
  - expect_queue: {queue: c.c1, guarantee: {mem: 768}, limit: {mem: 5120}}
  - expect_queue: {queue: d, guarantee: {mem: 4608}, limit: {mem: 5120}}
  - expect_queue: {queue: e, guarantee: {mem: 512}, limit: {}}
---
name: a maximum is compared with a capacity as shares of the whole cluster
scheduler:
  capacity:
    queues:
      p:
        capacity: 0.5
        queues:
          a: {capacity: 0}
steps:
  - set_entitlement: {queue: p.a, capacity: 0.6, max_capacity: 0.5}
  - expect_queue: {queue: p.a, absolute_capacity: 0.3, absolute_max_capacity: 0.5}
  # This suits p itself, and not its child.
  - set_entitlement: {queue: p, max_capacity: 0.5}
  - expect_refused: max-below-capacity
  - expect_queue: {queue: p.a, absolute_capacity: 0.3, absolute_max_capacity: 0.5}
