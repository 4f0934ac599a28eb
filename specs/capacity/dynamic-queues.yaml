name: a queue is added and removed only while it has no capacity and no work
description: After YARN's TestCapacitySchedulerDynamicBehavior.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.105, queues: {}}
      b:
        capacity: 0.895
        queues:
          b1: {capacity: 0.792}
          b2: {capacity: 0.008}
          b3: {capacity: 0.2}
steps:
  - add_queue: {queue: a.a1, capacity: 0.3}
  - expect_refused: nonzero-capacity
  - add_queue: {queue: a.a1, capacity: 0}
  - add_queue: {queue: a.a2, capacity: 0}
  - set_entitlement: {queue: a.a1, capacity: 0.3, max_capacity: 1}

  - set_entitlement: {queue: a.a2, capacity: 0.8, max_capacity: 1}
  - expect_refused: bad-sum
  - set_entitlement: {queue: a.a2, capacity: 0.7, max_capacity: 1}
  - expect_queue: {queue: a.a1, absolute_capacity: 0.0315}
  - expect_queue: {queue: a.a2, absolute_capacity: 0.0735}
  - expect_queue: {queue: b.b1, absolute_capacity: 0.70884}
  - expect_queue: {queue: b.b2, absolute_capacity: 0.00716}
  - expect_queue: {queue: b.b3, absolute_capacity: 0.179}

  - launch_task: {name: w, app: etl, queue: a.a1, mem: 1024, cpus: 1}
  - remove_queue: a.a1
  - expect_refused: has-applications
  - finish_app: etl
  - remove_queue: a.a1
  - expect_refused: nonzero-capacity
  - set_entitlement: {queue: a.a1, capacity: 0, max_capacity: 0}
  - remove_queue: a.a1
  - set_entitlement: {queue: a.a1, capacity: 0}
  - expect_refused: unknown-queue
