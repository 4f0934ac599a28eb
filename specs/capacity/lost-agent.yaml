name: a lost agent ends its tasks and lowers the totals
extends: _halves.yaml
steps:
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 4GiB}
  - settle
  - expect_queue: {queue: a, guarantee: {mem: 16GiB}, limit: {mem: 32GiB}}
  - lose_agent: a2
  - expect_queue: {queue: a, guarantee: {mem: 8GiB}, limit: {mem: 16GiB}}
  - expect_usage: {queue: a, used: {cpus: 1, mem: 4GiB}, pending: {}}
  - stabilize
  - expect_launched_tasks: []
---
name: a task that comes back with its agent is charged until it is killed, and its volume is released
extends: _halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 4GiB, volume: 10GiB}
  - send_offer: a1
  - send_status: {task: db, state: running}
  - lose_agent: a1
  - expect_usage: {queue: a, used: {}}
  - return_agent: a1
  - expect_killed_tasks: [db]
  - expect_usage: {queue: a, used: {cpus: 1, mem: 4GiB, disk: 10GiB}}
  - stabilize
  - expect_unreserved_tasks: [db]
  - expect_usage: {queue: a, used: {}, pending: {}}
---
name: the room that a lost agent's tasks leave is not handed out under the old limit
extends: _halves.yaml
steps:
  - set_entitlement: {queue: a, max_capacity: 50%}
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 8GiB}
  - settle
  - launch_task: {name: next, queue: a, cpus: 1, mem: 8GiB}
  - send_offer: a1
  - lose_agent: a2
  - expect_launched_tasks: []
  - expect_usage: {queue: a, used: {cpus: 1, mem: 8GiB}, pending: {cpus: 1, mem: 8GiB}}
