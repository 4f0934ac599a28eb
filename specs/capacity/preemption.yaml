name: the last tasks of the queue above its ideal are marked, and killed after the wait
description: After YARN's TestProportionalCapacityPreemptionPolicy.
tags: [yarn]
extends: _preempting.yaml
scheduler:
  capacity:
    preemption: {per_round: 1, damping: 1, wait: 10000ms}
steps:
  - include: _starved.yaml
  - expect_preemption: {queue: a, ideal: {mem: 10240}}
  - expect_preemption: {queue: b, ideal: {mem: 61440}}
  - expect_preemption: {queue: c, ideal: {mem: 30720}}
  - advance: 2999ms
  - expect_marked_tasks: []
  - advance: 1ms
  - expect_marked_tasks: &last [c-30, c-31, c-32, c-33, c-34, c-35, c-36, c-37, c-38, c-39]
  - expect_killed_tasks: []
  - advance: 11999ms
  - expect_killed_tasks: []
  - advance: 1ms
  - expect_killed_tasks: *last
  - send_status: {task: *last, state: killed}
  - settle
  - expect_usage: {queue: a, used: {mem: 10240, cpus: 10}}
  - expect_usage: {queue: b, used: {mem: 61440, cpus: 60}}
  - expect_usage: {queue: c, used: {mem: 30720, cpus: 30}}
---
name: by default a round picks a fifth of the excess
tags: [yarn]
extends: _preempting.yaml
steps:
  - include: _starved.yaml
  - expect_preemption: {queue: c, target: {mem: 2048}}
  - advance: 3000ms
  - expect_marked_tasks: [c-38, c-39]
---
name: a queue that is just above its guarantee is left alone
tags: [yarn]
extends: _preempting.yaml
steps:
  - launch_task: {name: a, count: 36, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: b, count: 43, queue: b, mem: 1024, cpus: 1}
  - launch_task: {name: c, count: 21, queue: c, mem: 1024, cpus: 1}
  - settle
  - launch_task: {name: more, count: 10, queue: a, mem: 1024, cpus: 1}
  - advance: 3000ms
  - expect_preemption: {queue: b, ideal: {mem: 40960}, target: {}}
  - expect_marked_tasks: []
---
name: memory is taken from the branch that is above its guarantee
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    preemption: {per_round: 1, damping: 1, wait: 10000ms}
    queues:
      p:
        capacity: 0.5
        queues:
          p1: {capacity: 0.5}
          p2: {capacity: 0.5}
      q:
        capacity: 0.5
        queues:
          q1: {capacity: 0.1}
          q2: {capacity: 0.9}
cluster:
  agents:
    # A task must fit in every resource, so 100 tasks to a node need 100 cpus.
    n: {count: 2, mem: 102400, cpus: 100}
steps:
  - launch_task: {name: p1, count: 60, queue: p.p1, mem: 1024, cpus: 1}
  - launch_task: {name: p2, count: 50, queue: p.p2, mem: 1024, cpus: 1}
  - launch_task: {name: q1, count: 90, queue: q.q1, mem: 1024, cpus: 1}
  - settle
  - expect_launched_tasks: {p1-*: 60, p2-*: 50, q1-*: 90}
  - launch_task: {name: q2, count: 10, queue: q.q2, mem: 1024, cpus: 1}
  - expect_queue: {queue: q.q1, used_capacity: 9}
  - advance: 3000ms
  - expect_marked_tasks: {queue: p.p1, count: 10}
  - expect_marked_tasks: {queue: q.q1, count: 0}
  - expect_marked_tasks: {count: 10}
---
name: a task that a round no longer picks loses its mark
extends: _preempting.yaml
steps:
  - include: _starved.yaml
  - advance: 15s
  - expect_marked_tasks: [c-38, c-39]
  - kill_task: a-*
  - advance: 3s
  - expect_marked_tasks: []
  - expect_killed_tasks: []
  - launch_task: {name: again, count: 10, queue: a, mem: 1024, cpus: 1}
  - advance: 17s
  - expect_killed_tasks: []
  - advance: 1s
  - expect_killed_tasks: [c-38, c-39]
---
name: a queue whose maximum is lowered loses its reservation at once, then its newest tasks, and never a master
extends: _halves.yaml
scheduler:
  capacity:
    reservations: true
    preemption: {per_round: 1, damping: 1}
steps:
  - launch_task: {name: master, app: old, master: true, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: worker, app: old, cpus: 1, mem: 1GiB}
  - launch_task: {name: young, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: {master: {agent: a1}, worker: {agent: a2}, young: {agent: a1}}
  - launch_task: {name: large, queue: a, cpus: 1, mem: 16GiB}
  - settle
  - expect_node: {agent: a1, reserved_for: [large]}
  - set_entitlement: {queue: a, capacity: 0, max_capacity: 1/16}
  - advance: 3s
  - expect_node: {agent: a1, reserved_for: []}
  - expect_marked_tasks: [young]
  - set_entitlement: {queue: a, max_capacity: 0}
  - stabilize
  - expect_killed_tasks: [young, worker]
---
name: nothing is evicted for <demand>
extends: _preempting.yaml
scheduler: {capacity: {max_allocation: {cpus: 32, mem: 32GiB}}}
cases:
  - {demand: a task that no agent could hold, first: {name: a, queue: a, app: x, cpus: 1, mem: 11GiB}}
  - {demand: a task with too many cpus, first: {name: a, queue: a, app: x, cpus: 17, mem: 1GiB}}
  - {demand: a task that needs a GPU, first: {name: a, queue: a, app: x, cpus: 1, mem: 1GiB, gpus: 1}}
steps:
  - launch_task: {name: c, count: 100, queue: c, mem: 1024, cpus: 1}
  - settle
  - launch_task: <first>
  - launch_task: {name: behind, app: x, cpus: 1, mem: 1GiB}
  - stabilize: {for: 10m}
  - expect_killed_tasks: []
  - kill_task: a
  - stabilize
  - expect_killed_tasks: [c-99]
---
name: no more is evicted than the user limit lets in
extends: _preempting.yaml
scheduler: {capacity: {queues: {a: {user_limit_factor: 0.1}}}}
steps:
  - launch_task: {name: c, count: 100, queue: c, mem: 1024, cpus: 1}
  - settle
  - launch_task: {name: a, count: 40, queue: a, mem: 1024, cpus: 1}
  - stabilize
  - expect_killed_tasks: {c-*: 5}
  - expect_launched_tasks: {a-*: 5}
---
name: nothing is evicted for cpus that <holder> holds
scheduler: {capacity: {preemption: {}, queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}
cluster: {agents: {n: {cpus: 8, mem: 16GiB, reserved: <reserved>}}}
cases:
  - {holder: another role, reserved: [{cpus: 6, role: other}], own: 0.1}
  - {holder: the same queue, reserved: [], own: 6}
steps:
  - launch_task: {name: own, queue: b, cpus: <own>, mem: 1GiB}
  - launch_task: {name: low, count: 15, queue: a, cpus: 0.1, mem: 1GiB}
  - stabilize
  - expect_tasks: {own: running, low-*: running}
  - launch_task: {name: big, queue: b, cpus: 4, mem: 4GiB}
  - stabilize: {for: 1h}
  - expect_killed_tasks: []
---
name: room is made only for as many tasks as there are GPUs
scheduler: {capacity: {preemption: {}, queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}
cluster: {agents: {n: {cpus: 8, mem: 16GiB, gpus: 1}}}
steps:
  - launch_task: {name: low, count: 16, queue: a, cpus: 0.1, mem: 1GiB}
  - stabilize
  - launch_task: {name: g, count: 4, queue: b, cpus: 1, mem: 2GiB, gpus: 1}
  - stabilize: {for: 1h}
  - expect_killed_tasks: 2
  - expect_launched_tasks: [g-0]
