name: a queue grows past its guarantee and stops at its limit
description: After YARN's TestLeafQueue.testHeadroomCheckWithDRF. The second task fits the node in every case.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    calculator: <calculator>
    max_allocation: {mem: 102400, cpus: 100}
    queues:
      a: {capacity: 0.2}
      b: {capacity: 0.8, max_capacity: 0.99, user_limit_factor: 10}
cluster:
  agents:
    n0: {mem: 102400, cpus: 100}
cases:
  - {calculator: dominant, limit: {mem: 101376, cpus: 99}, mem: 10240, cpus: 10, placed: 0, used: {mem: 92160, cpus: 10}}
  - {calculator: dominant, limit: {mem: 101376, cpus: 99}, mem: 9216, cpus: 10, placed: 1, used: {mem: 101376, cpus: 20}}
  - {calculator: dominant, limit: {mem: 101376, cpus: 99}, mem: 1024, cpus: 90, placed: 0, used: {mem: 92160, cpus: 10}}
  - {calculator: memory, limit: {mem: 101376}, mem: 1024, cpus: 90, placed: 1, used: {mem: 93184, cpus: 100}}
steps:
  - expect_queue: {queue: b, limit: <limit>}
  - launch_task: {name: first, app: etl, queue: b, mem: 92160, cpus: 10}
  - settle
  - expect_launched_tasks: [first]
  - expect_queue: {queue: b, used_capacity: 9/8}
  - launch_task: {name: second, app: etl, mem: <mem>, cpus: <cpus>}
  - settle
  - expect_launched_tasks: <placed>
  - expect_usage: {queue: b, used: <used>}
