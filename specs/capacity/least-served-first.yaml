name: each heartbeat serves the queue that has the least of its guarantee
description: After YARN's TestParentQueue.testSingleLevelQueues.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.3}
      b: {capacity: 0.7}
cluster:
  agents:
    n0: {mem: 10240, cpus: 16}
    n1: {mem: 10240, cpus: 16}
steps:
  - expect_queue: {queue: a, guarantee: {mem: 6144}}
  - expect_queue: {queue: b, guarantee: {mem: 14336}}

  - launch_task: {name: b1, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: {b1: {agent: n0}}
  - expect_usage: {queue: a, used: {}}
  - expect_queue: {queue: a, used_capacity: 0}
  - expect_usage: {queue: b, used: {mem: 1024, cpus: 1}}
  - expect_queue: {queue: b, used_capacity: 1/14}

  - launch_task: {name: a1, queue: a, mem: 2048, cpus: 1}
  - launch_task: {name: b2, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n1
  - expect_launched_tasks: {a1: {agent: n1}}
  - heartbeat: n1
  - expect_launched_tasks: {b2: {agent: n1}}
  - expect_usage: {queue: a, used: {mem: 2048, cpus: 1}}
  - expect_queue: {queue: a, used_capacity: 1/3}
  - expect_usage: {queue: b, used: {mem: 2048, cpus: 2}}
  - expect_queue: {queue: b, used_capacity: 1/7}

  - launch_task: {name: a2, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: b3, queue: b, mem: 2048, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: {b3: {agent: n0}}
  - heartbeat: n0
  - expect_launched_tasks: {a2: {agent: n0}}
  - expect_usage: {queue: a, used: {mem: 3072, cpus: 2}}
  - expect_queue: {queue: a, used_capacity: 1/2}
  - expect_usage: {queue: b, used: {mem: 4096, cpus: 3}}
  - expect_queue: {queue: b, used_capacity: 2/7}

  - launch_task: {name: b4, queue: b, mem: 4096, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: {b4: {agent: n0}}
  - expect_usage: {queue: a, used: {mem: 3072, cpus: 2}}
  - expect_queue: {queue: a, used_capacity: 1/2}
  - expect_usage: {queue: b, used: {mem: 8192, cpus: 4}}
  - expect_queue: {queue: b, used_capacity: 4/7}

  - launch_task: {name: a3, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: b5, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n1
  - expect_launched_tasks: {a3: {agent: n1}}
  - heartbeat: n1
  - expect_launched_tasks: {b5: {agent: n1}}
  - expect_usage: {queue: a, used: {mem: 4096, cpus: 3}}
  - expect_queue: {queue: a, used_capacity: 2/3}
  - expect_usage: {queue: b, used: {mem: 9216, cpus: 5}}
  - expect_queue: {queue: b, used_capacity: 9/14}
---
name: two busy queues take turns in proportion to their guarantees
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.3}
      b: {capacity: 0.7}
cluster:
  agents:
    n: {count: 2, mem: 10240, cpus: 16}
steps:
  - launch_task: {name: a, count: 20, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: b, count: 20, queue: b, mem: 1024, cpus: 1}
  - settle
  - expect_placements:
      tasks:
        in_order: [b-0, a-0, b-1, b-2, a-1, b-3, b-4, a-2, b-5, b-6, b-7, a-3, b-8, b-9, a-4, b-10, b-11, a-5, b-12, b-13]
  - expect_usage: {queue: a, used: {mem: 6144, cpus: 6}, pending: {mem: 14336, cpus: 14}}
  - expect_usage: {queue: b, used: {mem: 14336, cpus: 14}, pending: {mem: 6144, cpus: 6}}
---
name: the queue that uses more comes first if that is less of its guarantee
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.25}
      b: {capacity: 0.75}
cluster:
  agents:
    n0: {mem: 16384, cpus: 16}
steps:
  - launch_task: {name: a, count: 2, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: b, count: 4, queue: b, mem: 1024, cpus: 1}
  - settle
  - expect_launched_tasks: {a-*: 2, b-*: 4}
  - launch_task: {name: next-a, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: next-b, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: [next-b]
  - expect_usage: {queue: a, used: {mem: 2048, cpus: 2}}
  - expect_usage: {queue: b, used: {mem: 5120, cpus: 5}}
---
name: queues with no guarantee come last, and take turns
extends: _halves.yaml
steps:
  - add_queue: c
  - add_queue: d
  - launch_task: {name: d, count: 2, queue: d, cpus: 1, mem: 1GiB}
  - launch_task: {name: c, count: 2, queue: c, cpus: 1, mem: 1GiB}
  - launch_task: {name: a, count: 2, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_placements: {tasks: {in_order: [a-0, a-1, c-0, d-0, c-1, d-1]}}
  - expect_launched_tasks: # the agents take turns too
      a-0: {agent: a1}
      a-1: {agent: a2}
      c-*: {agent: a1, count: 2}
      d-*: {agent: a2, count: 2}
---
name: a task that does not fit holds up its own application and no other
extends: _halves.yaml
steps:
  - launch_task: {name: huge, app: first, queue: a, cpus: 1, mem: 20GiB}
  - launch_task: {name: behind, app: first, cpus: 1, mem: 1GiB}
  - launch_task: {name: other, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: {other: {agent: a1}}
  - kill_task: huge
  - settle
  - expect_launched_tasks: {behind: {agent: a1}}
