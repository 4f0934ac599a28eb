name: entitlements, queues and work survive a restart
extends: _halves.yaml
steps:
  - set_entitlement: {queue: a, capacity: 25%, max_capacity: 25%}
  - set_entitlement: {queue: b, capacity: 0}
  - remove_queue: b
  - add_queue: c
  - set_entitlement: {queue: c, capacity: 1/3}
  - launch_task: {name: w, count: 3, app: etl, master: true, user: u0, queue: a, cpus: 1, mem: 4GiB}
  - stabilize
  - restart_scheduler
  - expect_reconciled: [w-0, w-1]
  - expect_queue: {queue: a, capacity: 25%, max_capacity: 25%}
  - expect_queue: {queue: c, capacity: 1/3}
  - expect_app: {app: etl, state: active, launched: 2, pending: 1}
  - expect_usage: {queue: a, used: {cpus: 2, mem: 8GiB}, pending: {cpus: 1, mem: 4GiB}, am_used: {cpus: 1, mem: 4GiB}}
  - remove_queue: b
  - expect_refused: unknown-queue
  - send_status: {task: w-1, state: finished}
  - restart_scheduler
  - stabilize
  - expect_launched_tasks: [w-2]
---
name: a reservation is released by the next instance
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, volume: 10GiB}
  - send_offer: a1
  - send_status: {task: db, state: failed}
  - restart_scheduler
  - send_offer: a1
  - expect_unreserved_tasks: [db]
  - expect_launched_tasks: []
---
name: a crash just after an accept does not launch its tasks twice
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - restart_scheduler: {crash_after: accept}
  - stabilize
  - expect_launched_tasks: [db]
  - expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}, pending: {}}
---
name: a new configuration wins for the queues that it changes
extends: _halves.yaml
steps:
  - set_entitlement: {queue: a, capacity: 10%}
  - set_entitlement: {queue: b, capacity: 20%}
  - restart_scheduler:
      config:
        queues:
          a: {capacity: 50%}
          b: {capacity: 30%}
  - expect_queue: {queue: a, capacity: 10%}
  - expect_queue: {queue: b, capacity: 30%}
---
name: a new configuration may not drop a queue that has work
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: b, cpus: 1, mem: 1GiB}
  - restart_scheduler:
      config:
        queues:
          a: {capacity: 50%}
  - expect_refused: has-applications
---
name: a launch that a crash cut off is made again
extends: _halves.yaml
steps:
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
  - restart_scheduler: {crash_after: accept}
  # The new instance counts w-1 until its reconciliation is answered.
  - hold: calls
  - settle
  - release
  - expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}, pending: {cpus: 1, mem: 1GiB}}
  - settle
  - expect_launched_tasks: [w-1]
