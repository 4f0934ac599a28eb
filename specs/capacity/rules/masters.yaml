name: the limit on masters is a share of the queue's limit, or under a label of its guarantee
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.2, max_capacity: 0.5, labels: {x: {capacity: 0.2}}}}}}
cluster: {agents: {x1: {mem: 100GiB, label: x}}}
cases:
  - {label: null, limit: 5GiB, fitting: 4GiB}
  - {label: x, limit: 2GiB, fitting: 1GiB}
steps:
  - expect_queue: {queue: a, label: <label>, am_limit: {mem: <limit>}}
  - launch_task: {name: m1, master: true, queue: a, label: <label>, mem: 1GiB}
  - launch_task: {name: m2, master: true, queue: a, label: <label>, mem: <fitting>}
  - launch_task: {name: m3, master: true, queue: a, label: <label>, mem: 1}
  - settle
  - expect_launched_tasks: [m1, m2]
  - expect_user: {queue: a, label: <label>, am_used: {mem: <limit>}, am_limit: {mem: <limit>}}
---
name: each user's masters get an even share, but no less than the minimum and no more than the queue's
extends: _one-queue.yaml
scheduler: {capacity: {min_allocation: {mem: 1GiB}, queues: {a: {min_user_share: <share>, user_limit_factor: <factor>}}}}
cases:
  - {share: 0.1, factor: 1, of_three: 4GiB, of_two: 5GiB}
  - {share: 0.6, factor: 1, of_three: 6GiB, of_two: 6GiB}
  - {share: 0.1, factor: 2.5, of_three: 9GiB, of_two: 10GiB}
steps:
  - launch_task: {name: w, user: u0, queue: a, mem: 1GiB}
  - launch_task: {name: x, user: u0, queue: a, mem: 1GiB}
  - launch_task: {name: y, user: u1, queue: a, mem: 1GiB}
  - launch_task: {name: z, user: u2, queue: a, mem: 1GiB}
  - expect_user: {queue: a, user: u0, am_limit: {mem: <of_three>}}
  - kill_task: z
  - expect_user: {queue: a, user: u0, am_limit: {mem: <of_two>}}
---
name: a user whose masters are at their limit does not hold up another
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {user_limit_factor: 0.2}}}}
steps:
  - launch_task: {name: m1, master: true, user: u0, queue: a, mem: 2GiB}
  - launch_task: {name: m2, master: true, user: u0, queue: a, mem: 2GiB}
  - launch_task: {name: m3, master: true, user: u1, queue: a, mem: 2GiB}
  - settle
  - expect_launched_tasks: [m1, m3]
  - expect_tasks: {m2: {why: "*the masters of user u0 in queue a use {mem: 2GiB} of a limit of {mem: 2GiB}*"}}
---
name: a waiting application is let in as soon as its master fits
scheduler: {capacity: {queues: {p: {capacity: 0.5, max_capacity: 0.5, queues: {a: {capacity: 1}}}}}}
cluster: {agents: {n: {mem: 100GiB}}}
matrix:
  change:
    - set_entitlement: {queue: p, max_capacity: 1}
    - change_agent: {agent: n, mem: 200GiB}
    - restart_scheduler: {change: {max_am_share: 0.2}}
    - send_status: {task: m1, state: failed}
steps:
  - launch_task: {name: m1, master: true, queue: p.a, mem: 5GiB}
  - launch_task: {name: m2, app: next, master: true, queue: p.a, mem: 5GiB}
  - launch_task: {name: m3, app: last, master: true, queue: p.a, mem: 5GiB}
  - settle
  - expect_launched_tasks: [m1]
  - <change>
  - expect_app: {app: next, state: active}
  - expect_app: {app: last, state: waiting}
---
name: an application that ends lets in all the masters that then fit
extends: _one-queue.yaml
steps:
  - launch_task: {name: large, app: first, master: true, queue: a, mem: 10GiB}
  - launch_task: {name: m1, master: true, queue: a, mem: 5GiB}
  - launch_task: {name: gone, app: withdrawn, master: true, queue: a, mem: 5GiB}
  - launch_task: {name: m2, master: true, queue: a, mem: 6GiB}
  - launch_task: {name: m3, master: true, queue: a, mem: 5GiB}
  - finish_app: withdrawn
  - finish_app: first
  - settle
  - expect_launched_tasks: [m1, m3]
---
name: an application stays active when the limit falls, for later schedulers too
extends: _one-queue.yaml
steps:
  - launch_task: {name: m1, master: true, queue: a, mem: 5GiB}
  - launch_task: {name: m2, app: second, master: true, queue: a, mem: 5GiB}
  - set_entitlement: {queue: a, capacity: 0.5, max_capacity: 0.5}
  - restart_scheduler
  - expect_app: {app: second, state: active}
---
name: the other tasks of an application wait until its master is placed
extends: _one-queue.yaml
cluster: {agents: {x1: {mem: 10GiB, label: x}}}
steps:
  - launch_task: {name: driver, app: etl, master: true, queue: a, label: x, mem: 1GiB}
  - launch_task: {name: worker, app: etl, mem: 1GiB}
  - launch_task: {name: huge, queue: a, mem: 1TiB}
  - heartbeat: n
  - expect_tasks:
      worker: {why: "it waits for its master, driver"}
      driver: {why: "no agent with the label x has offered *"}
  - settle
  - expect_launched_tasks: {driver: {agent: x1}, worker: {agent: n}}
  - expect_placements: {tasks: {in_order: [driver, worker]}}
---
name: a master that is not placed holds up its application's tasks under a label
extends: _one-queue.yaml
cluster: {agents: {x1: {mem: 10GiB, label: x}}}
steps:
  - launch_task: {name: driver, app: etl, master: true, queue: a, mem: 1GiB}
  - launch_task: {name: worker, app: etl, label: x, mem: 1GiB}
  - heartbeat: x1
  - expect_launched_tasks: []
