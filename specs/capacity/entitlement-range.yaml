name: an entitlement is set exactly, and one out of range changes nothing
description: After YARN's TestReservationQueue, which checks only an upper bound.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      p:
        capacity: 1
        queues:
          a: {capacity: 0}
cluster:
  agents:
    n: {count: 100, mem: 16384, cpus: 16}
steps:
  - set_entitlement: {queue: p.a, capacity: 1.0, max_capacity: 1}
  - expect_queue: {queue: p.a, capacity: 1.0}
  - set_entitlement: {queue: p.a, capacity: 0.9, max_capacity: 1}
  - expect_queue: {queue: p.a, capacity: 0.9, guarantee: {mem: 1474560}}
  - set_entitlement: {queue: p.a, capacity: 1.0, max_capacity: 1}
  - expect_queue: {queue: p.a, capacity: 1.0}
  - set_entitlement: {queue: p.a, capacity: 0.0, max_capacity: 1}
  - expect_queue: {queue: p.a, capacity: 0.0}
  - set_entitlement: {queue: p.a, capacity: 1.1, max_capacity: 1}
  - expect_refused: bad-capacity
  - expect_queue: {queue: p.a, capacity: 0.0}
  - set_entitlement: {queue: p.a, capacity: -0.1, max_capacity: 1}
  - expect_refused: bad-capacity
  - expect_queue: {queue: p.a, capacity: 0.0}
  - set_entitlement: {queue: p.a, capacity: 0.5, max_capacity: 1.5}
  - expect_refused: bad-max
  - set_entitlement: {queue: p.a, capacity: 0.5, max_capacity: 0.4}
  - expect_refused: max-below-capacity
  - expect_queue: {queue: p.a, capacity: 0, max_capacity: 1}
