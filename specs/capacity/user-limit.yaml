name: users share a queue, and each may end one task above the user limit
description: After YARN's TestLeafQueue.testUserLimits.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.085, min_user_share: 0.5, user_limit_factor: 2}
      b: {capacity: 0.915}
cluster:
  agents:
    n0: {mem: 8192, cpus: 16}
    n1: {mem: 8192, cpus: 16}
steps:
  - launch_task: {name: large, count: 2, user: u0, queue: a, mem: 3072, cpus: 1}
  - launch_task: {name: small, count: 2, user: u1, queue: a, mem: 1024, cpus: 1}
  - expect_user: {queue: a, user: u0, limit: {mem: 1024}}
  - heartbeat: n0
  - expect_launched_tasks: {large-0: {agent: n0}}
  - expect_user: {queue: a, user: u0, used: {mem: 3072, cpus: 1}, limit: {mem: 2048}}
  - expect_user: {queue: a, user: u1, used: {}}
  - heartbeat: n0
  - expect_user: {queue: a, user: u0, used: {mem: 3072, cpus: 1}, limit: {mem: 3072}}
  - expect_user: {queue: a, user: u1, used: {mem: 1024, cpus: 1}}
  - heartbeat: n1
  - expect_user: {queue: a, user: u0, used: {mem: 6144, cpus: 2}}
  - expect_user: {queue: a, user: u1, used: {mem: 1024, cpus: 1}}
---
name: a lone user stops at the user limit factor or at the queue's limit
description: After YARN's TestLeafQueue.testSingleQueueWithOneUser.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.085, max_capacity: <max>, min_user_share: 1, user_limit_factor: <factor>}
      b: {capacity: 0.915}
cluster:
  agents:
    n0: {mem: 8192, cpus: 16}
cases:
  - {factor: 1, max: 1, used: {mem: 2048, cpus: 2}, first: 2, second: 0}
  - {factor: 10, max: 0.5, used: {mem: 4096, cpus: 4}, first: 3, second: 1}
  - {factor: null, max: 1, used: {mem: 5120, cpus: 5}, first: 3, second: 2}
steps:
  - launch_task: {name: x, count: 3, app: first, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: y, count: 2, app: second, queue: a, mem: 1024, cpus: 1}
  - settle
  - expect_launched_tasks: {x-*: <first>, y-*: <second>}
  - expect_usage: {queue: a, used: <used>}
  - expect_app: {app: first, launched: <first>}
  - expect_app: {app: second, launched: <second>}
