name: a launch that never arrived is made again
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, reserve: true}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - advance: 10s
  - expect_usage: {queue: a, used: {}, pending: {cpus: 1, mem: 1GiB}}
  - send_offer: a2
  - expect_launched_tasks: {db: {agent: a2}}
---
name: a kill is repeated until the task has ended
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - drop_calls: {kill: 1}
  - kill_task: db
  - advance: 10s
  - expect_killed_tasks: [db]
  - expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}}
  - send_status: {task: db, state: killed}
  - advance: 1h
  - expect_calls: {kill: 0, reconcile: 0}
  - expect_usage: {queue: a, used: {}}
---
name: a task that ended during a failover is taken off the books
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - disconnect
  - send_status: {task: db, state: finished}
  - reconnect
  - stabilize
  - expect_launched_tasks: []
  - expect_usage: {queue: a, used: {}, pending: {}}
