name: the user limit is the larger of an even split and the minimum share, up to the ceiling
extends: _one-queue.yaml
scheduler:
  capacity:
    min_allocation: {mem: 1GiB}
    min_user_share: <share>
    user_limit_factor: <factor>
    queues: {a: {capacity: <capacity>}}
cases:
  - {share: 0.25, factor: null, capacity: 0.4, held: 4GiB, limit: 10GiB} # a share of the guarantee
  - {share: 0.1, factor: null, capacity: 0.4, held: 20GiB, limit: 11GiB} # (1 + 20) / 2, rounded up
  - {share: 0.75, factor: null, capacity: 0.2, held: 19GiB, limit: 15GiB} # a share of the guarantee still
  - {share: 0.75, factor: null, capacity: 0.2, held: 20GiB, limit: 16GiB} # a share of 20 + 1
  - {share: 1, factor: 1.5, capacity: 0.1, held: 20GiB, limit: 15GiB} # the ceiling
  - {share: 1, factor: 3, capacity: 0.005, held: 20GiB, limit: 3GiB} # a guarantee counts as at least 1
  - {share: 1, factor: 3, capacity: 0, held: 20GiB, limit: 21GiB} # no guarantee, so no factor
steps:
  - launch_task: {name: held, user: u0, queue: a, mem: <held>}
  - settle
  - launch_task: {name: more, user: u0, queue: a, mem: 1GiB}
  - launch_task: {name: other, user: u1, queue: a, mem: 1GiB}
  - expect_user: {queue: a, user: u1, limit: {mem: <limit>}}
---
name: only users with a pending task in an active application share the queue
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.1, min_user_share: 0.1}}}}
steps:
  - launch_task: {name: idle, app: idle, user: idle, master: true, queue: a, mem: 30GiB}
  - launch_task: {name: held, user: u0, queue: a, mem: 20GiB}
  - settle
  - expect_launched_tasks: [idle, held]
  - launch_task: {name: more, user: u0, queue: a, mem: 1GiB}
  - launch_task: {name: waiting, user: u1, master: true, queue: a, mem: 1GiB}
  - expect_user: {queue: a, user: u0, limit: {mem: 20GiB}}
  - send_status: {task: idle, state: finished}
  - launch_task: {name: x, user: u2, queue: a, mem: 1GiB}
  - launch_task: {name: y, user: u2, queue: a, mem: 1GiB}
  - kill_task: x
  - expect_user: {queue: a, user: u0, limit: {mem: 10GiB}}
  - kill_task: y
  - expect_user: {queue: a, user: u0, limit: {mem: 20GiB}}
---
name: a minimum share alone holds a user back, until the other user stops asking
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.1, min_user_share: 0.5}}}}
cluster: {agents: {x1: {mem: 1GiB, label: x}}}
matrix: {label: [null, x]}
steps:
  - launch_task: {name: w, count: 8, user: u0, queue: a, mem: 1GiB}
  - launch_task: {name: huge, user: u1, queue: a, label: <label>, mem: 1GiB, cpus: 200}
  - settle
  - expect_launched_tasks: {w-*: 6}
  - kill_task: huge
  - settle
  - expect_launched_tasks: [w-6, w-7]
---
name: a user at the limit does not hold up another, and goes on when a task of theirs ends
extends: _one-queue.yaml
scheduler: {capacity: {calculator: dominant, queues: {a: {capacity: 0.02, user_limit_factor: 1}}}}
cases:
  - {cpus: 0.1, mem: 2GiB}
  - {cpus: 2, mem: 1}
steps:
  - launch_task: {name: x, count: 3, user: u0, queue: a, cpus: <cpus>, mem: <mem>}
  - launch_task: {name: y, user: u1, queue: a, cpus: <cpus>, mem: <mem>}
  - settle
  - expect_launched_tasks: [x-0, x-1, y]
  - send_status: {task: x-0, state: finished}
  - settle
  - expect_launched_tasks: [x-2]
---
name: a queue takes the user and master settings that it leaves out from its parent
extends: _one-queue.yaml
scheduler:
  capacity:
    user_limit_factor: 0.5
    queues:
      a:
        min_user_share: 0.25
        max_am_share: 0.2
        queues: {heir: {capacity: 0.2}, own: {capacity: 0.2, min_user_share: 1, user_limit_factor: 0.75, max_am_share: 0.4}}
cases:
  - {queue: a.heir, limit: 5GiB, masters: 20GiB, own_masters: 2GiB}
  - {queue: a.added, limit: 5GiB, masters: 20GiB, own_masters: 2GiB}
  - {queue: a.own, limit: 15GiB, masters: 40GiB, own_masters: 6GiB}
steps:
  - add_queue: a.added
  - set_entitlement: {queue: a.added, capacity: 0.2}
  - launch_task: {name: w, queue: <queue>, mem: 1GiB}
  - expect_user: {queue: <queue>, limit: {mem: <limit>}, am_limit: {mem: <own_masters>}}
  - expect_queue: {queue: <queue>, am_limit: {mem: <masters>}}
---
name: what a queue uses is rounded up before it is compared with the guarantee
extends: _one-queue.yaml
scheduler: {capacity: {min_allocation: {mem: 1GiB}, queues: {a: {capacity: 0.2}}}}
steps:
  - launch_task: {name: w, queue: a, mem: 1GiB}
  - kill_task: w
  - inc_usage: {queue: a, used: {mem: 19.5GiB}}
  - expect_user: {queue: a, limit: {mem: 21GiB}}
