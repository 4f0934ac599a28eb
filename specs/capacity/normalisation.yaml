name: a task's size is rounded up to the minimum allocation, and capped at the maximum
description: After YARN's TestSchedulerUtils.
tags: [yarn]
scheduler:
  capacity:
    calculator: dominant
    min_allocation: {mem: 1024, cpus: 1}
    max_allocation: {mem: <max>, cpus: 10}
    queues:
      a: {capacity: 1}
cases:
  - {max: 10240, mem: 0, cpus: 0, size: {mem: 1024, cpus: 1}}
  - {max: 10240, mem: 1536, cpus: 0, size: {mem: 2048, cpus: 1}}
  - {max: 10240, mem: 1034, cpus: 1, size: {mem: 2048, cpus: 1}}
  - {max: 10240, mem: 10230, cpus: 10, size: {mem: 10240, cpus: 10}}
  - {max: 10230, mem: 10140, cpus: 1, size: {mem: 10230, cpus: 1}}
steps:
  - launch_task: {name: w, queue: a, mem: <mem>, cpus: <cpus>}
  - expect_usage: {queue: a, pending: <size>}
---
name: a negative or oversized task is refused
tags: [yarn]
scheduler:
  capacity:
    calculator: dominant
    min_allocation: {mem: 1024, cpus: 1}
    max_allocation: {mem: 10240, cpus: 10}
    queues:
      a: {capacity: 1}
cases:
  - {mem: -1024, cpus: -1, code: bad-resource}
  - {mem: 10340, cpus: 1, code: above-max-allocation}
  - {mem: 1024, cpus: 11, code: above-max-allocation}
steps:
  - launch_task: {name: w, queue: a, mem: <mem>, cpus: <cpus>}
  - expect_refused: <code>
  - expect_usage: {queue: a, pending: {}}
