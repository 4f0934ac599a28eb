name: a ReservationQueue takes an entitlement from 0 to 1
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.reservable: true
description: After YARN's TestReservationQueue.
steps:
  - set_entitlement: {queue: a.a-default, capacity: 0}
  - add_queue: a.r
  - set_entitlement: {queue: a.r, capacity: 1.0, max_capacity: 1}
  - expect_queue: {queue: a.r, capacity: 1.0}
  - set_entitlement: {queue: a.r, capacity: 0.9, max_capacity: 1}
  - expect_queue: {queue: a.r, capacity: 0.9}
  - set_entitlement: {queue: a.r, capacity: 1.0, max_capacity: 1}
  - expect_queue: {queue: a.r, capacity: 1.0}
  - set_entitlement: {queue: a.r, capacity: 0.0, max_capacity: 1}
  - expect_queue: {queue: a.r, capacity: 0.0}
  - set_entitlement: {queue: a.r, capacity: 1.1}
  - expect_refused: bad-sum
  - set_entitlement: {queue: a.r, capacity: -0.1}
  - expect_refused: bad-sum
  - expect_queue: {queue: a.r, capacity: 0}
  - remove_queue: a.r
  - remove_queue: a.r
  - expect_refused: unknown-queue
---
name: each counter of a ResourceUsage is raised, set and lowered
extends: _halves.yaml
description: After YARN's TestResourceUsage.
cluster: {agents: {l: {cpus: 8, mem: 10GiB, label: x}}}
matrix:
  counter: [used, pending, reserved, am_used]
  label: [null, x]
steps:
  - expect_usage: {queue: a, label: <label>, <counter>: {}}
  - inc_usage: {queue: a, label: <label>, <counter>: {mem: 1, cpus: 1}}
  - expect_usage: {queue: a, label: <label>, <counter>: {mem: 1, cpus: 1}}
  - set_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - expect_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - dec_usage: {queue: a, label: <label>, <counter>: {mem: 2, cpus: 2}}
  - expect_usage: {queue: a, label: <label>, <counter>: {}}
