name: each usage counter is raised, set and lowered
description: After YARN's TestResourceUsage.
tags: [yarn]
extends: _halves.yaml
cluster:
  agents:
    l1: {cpus: 8, mem: 16GiB, label: label}
matrix:
  counter: [used, pending, reserved, am_used]
  label: [null, label]
steps:
  - expect_usage: {queue: a, label: <label>, <counter>: {}}
  - inc_usage: {queue: a, label: <label>, <counter>: {mem: 1, cpus: 1}}
  - expect_usage: {queue: a, label: <label>, <counter>: {mem: 1, cpus: 1}}
  - set_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - expect_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - dec_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - expect_usage: {queue: a, label: <label>, <counter>: {}}
---
name: counters and labels are independent, and none goes below zero
tags: [yarn]
extends: _halves.yaml
cluster:
  agents:
    x1: {cpus: 8, mem: 16GiB, label: x}
steps:
  - inc_usage: {queue: a, used: {mem: 3072, cpus: 2}}
  - inc_usage: {queue: a, used: {mem: 1024, cpus: 1}}
  - inc_usage: {queue: a, pending: {mem: 512, cpus: 5}}
  - set_usage: {queue: a, label: x, used: {mem: 100, cpus: 7}}
  - dec_usage: {queue: a, used: {mem: 1024, cpus: 2}}
  - expect_usage: {queue: a, used: {mem: 3072, cpus: 1}, pending: {mem: 512, cpus: 5}, reserved: {}, am_used: {}}
  - expect_usage: {queue: a, label: x, used: {mem: 100, cpus: 7}, pending: {}}
  - dec_usage: {queue: a, used: {mem: 1024, cpus: 2}}
  - expect_refused: underflow
  - expect_usage: {queue: a, used: {mem: 3072, cpus: 1}}
---
name: usage put in by hand rolls up, and counts against the limit
extends: _halves.yaml
steps:
  - inc_usage: {queue: a, used: {mem: 30GiB}}
  - inc_usage: {queue: b, used: {mem: 2GiB}}
  - expect_usage: {queue: root, used: {mem: 32GiB}}
  - launch_task: {name: db, queue: b, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - expect_launched_tasks: []
  - dec_usage: {queue: a, used: {mem: 1GiB}}
  - expect_launched_tasks: [db]
---
name: a counter that was lowered by hand stops at zero when its task ends
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB}
  - settle
  - set_usage: {queue: a, used: {cpus: 3, mem: 1GiB}}
  - send_status: {task: db, state: finished}
  - expect_usage: {queue: a, used: {cpus: 1}}
  - expect_usage: {queue: root, used: {cpus: 1}}
