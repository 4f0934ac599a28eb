name: an offer's placements go out in one accept
extends: _halves.yaml
steps:
  - launch_task: {name: w, count: 10, queue: a, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - expect_launched_tasks: 8
  - expect_calls: {accept: 1}
---
name: an offer that nothing fits is held for five seconds, and then declined
extends: _halves.yaml
steps:
  - launch_task: {name: huge, queue: a, cpus: 1, mem: 1GiB, disk: 1TiB}
  - send_offer: a1
  - advance: 2s
  - send_offer: a2
  - advance: 2999ms
  - expect_declined_offers: []
  - advance: 1ms
  - expect_declined_offers: [a1]
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - expect_launched_tasks: {db: {agent: a2}}
---
name: a held offer is tried again when a task ends and when a limit rises
extends: _halves.yaml
steps:
  - set_entitlement: {queue: a, capacity: 25%, max_capacity: 25%}
  - launch_task: {name: w, count: 3, queue: a, cpus: 1, mem: 8GiB}
  - heartbeat: a1
  - send_offer: a2
  - expect_launched_tasks: []
  - send_status: {task: w-0, state: finished}
  - expect_launched_tasks: {w-1: {agent: a2}}
  - send_offer: a1
  - set_entitlement: {queue: a, max_capacity: 50%}
  - expect_launched_tasks: {w-2: {agent: a1}}
---
name: what an ended task had reserved is used again in the accept that releases it
extends: _halves.yaml
steps:
  - launch_task: {name: old, queue: a, cpus: 8, mem: 16GiB, volume: 100GiB}
  - send_offer: a1
  - launch_task: {name: new, queue: a, cpus: 8, mem: 16GiB, volume: 100GiB}
  - send_status: {task: old, state: finished}
  - send_offer: a1
  - expect_unreserved_tasks: [old]
  - expect_launched_tasks: [new]
---
name: a name may be used again once its task has ended
extends: _halves.yaml
steps:
  - launch_task: {name: etl/db, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: {etl/db: {agent: a1}}
  - send_status: {task: etl/db, state: finished}
  - launch_task: {name: etl/db, queue: b, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: {etl/db: {agent: a1}}
  - expect_usage: {queue: b, used: {cpus: 1, mem: 1GiB}}
