name: siblings get the same multiple of their guarantees, and none more than it wants
extends: _eager.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.1}, b: {capacity: 0.3}, c: {capacity: 0.6}}}}
cluster: {agents: {n: {mem: 100GiB}}}
steps:
  - inc_usage: {queue: a, used: {mem: 40GiB}}
  - inc_usage: {queue: b, used: {mem: 60GiB}}
  - inc_usage: {queue: c, pending: {mem: 40GiB}}
  - expect_preemption: {queue: a, ideal: {mem: 15GiB}, target: {mem: 25GiB}}
  - expect_preemption: {queue: b, ideal: {mem: 45GiB}, target: {mem: 15GiB}}
  - expect_preemption: {queue: c, ideal: {mem: 40GiB}, target: {}}
  - expect_preemption: {queue: root, ideal: {mem: 100GiB}, target: {mem: 40GiB}}
---
name: queues with no guarantee share what is left equally
extends: _eager.yaml
scheduler: {capacity: {queues: {b: {capacity: 0}, c: {capacity: 0}}}}
steps:
  - inc_usage: {queue: b, used: {mem: 6GiB}}
  - inc_usage: {queue: c, used: {mem: 4GiB}}
  - inc_usage: {queue: a, pending: {mem: 4GiB}}
  - expect_preemption: {queue: a, ideal: {mem: 4GiB}}
  - expect_preemption: {queue: b, ideal: {mem: 3GiB}}
  - expect_preemption: {queue: c, ideal: {mem: 3GiB}}
---
name: nothing is evicted for what a queue asks beyond its guarantee
extends: _eager.yaml
steps:
  - inc_usage: {queue: a, used: {mem: 2GiB}, pending: {mem: 8GiB}}
  - expect_preemption: {queue: a, ideal: {mem: 5GiB}}
---
name: a parent's limit caps what its leaves are due
extends: _eager.yaml
scheduler: {capacity: {queues: {a: {max_capacity: 0.6, queues: {x: {capacity: 0.5}, y: {capacity: 0.5}}}}}}
steps:
  - inc_usage: {queue: a.x, used: {mem: 5GiB}}
  - inc_usage: {queue: a.y, used: {mem: 3GiB}}
  - expect_preemption: {queue: a, ideal: {mem: 6GiB}, target: {mem: 2GiB}}
  - expect_preemption: {queue: a.x, ideal: {mem: 3GiB}}
---
name: an excess counts only beyond the dead zone, and is scaled to the round and damped
extends: _eager.yaml
scheduler: {capacity: {preemption: {dead_zone: <dead_zone>, per_round: <per_round>, damping: <damping>}}}
cases:
  - {dead_zone: 0.6, per_round: 1, damping: 1, target: {}}
  - {dead_zone: 0.59, per_round: 1, damping: 1, target: {mem: 3GiB}}
  - {dead_zone: 0, per_round: 0.2, damping: 1, target: {mem: 2GiB}}
  - {dead_zone: 0, per_round: 0.2, damping: 0.5, target: {mem: 1GiB}}
steps:
  - inc_usage: {queue: a, used: {mem: 8GiB}}
  - inc_usage: {queue: b, pending: {mem: 5GiB}}
  - expect_preemption: {queue: a, target: <target>}
---
name: by default the dead zone is a tenth of the guarantee, and a round's share a tenth of the total
scheduler: {capacity: {preemption: {damping: 1}, queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}
cluster: {agents: {n: {cpus: 100, mem: 10GiB}}}
steps:
  - inc_usage: {queue: a, used: {mem: 5632}}
  - inc_usage: {queue: b, pending: {mem: 5GiB}}
  - expect_preemption: {queue: a, target: {}}
  - inc_usage: {queue: a, used: {mem: 1}}
  - expect_preemption: {queue: a, target: {mem: 513}}
  - inc_usage: {queue: a, used: {mem: 2GiB}}
  - expect_preemption: {queue: a, target: {mem: 1GiB}}
---
name: one round's share is split among the excesses in proportion
extends: _eager.yaml
scheduler: {capacity: {preemption: {per_round: 0.1}, queues: {a: {capacity: 0.1}, b: {capacity: 0.1}, c: {capacity: 0.8}}}}
steps:
  - inc_usage: {queue: a, used: {mem: 7GiB}}
  - inc_usage: {queue: b, used: {mem: 3GiB}}
  - inc_usage: {queue: c, pending: {mem: 8GiB}}
  - expect_preemption: {queue: a, target: {mem: 768}}
  - expect_preemption: {queue: b, target: {mem: 256}}
---
name: without preemption, a starved queue waits
extends: _eager.yaml
scheduler: {capacity: {preemption: null}}
steps:
  - launch_task: {name: low, count: 10, queue: a, mem: 1GiB}
  - stabilize
  - launch_task: {name: high, queue: b, mem: 1GiB}
  - stabilize
  - expect_killed_tasks: []
  - expect_preemption: {queue: a, target: {}}
---
name: a pending task is not due what <obstacle> denies it
extends: _eager.yaml
scheduler: {capacity: {calculator: dominant}}
cases:
  - {obstacle: its queue's limit on cpus, max: 0.5, cpus: 20, ideal: 2GiB}
  - {obstacle: the agent's cpus, max: 1, cpus: 30, ideal: 3GiB}
steps:
  - set_entitlement: {queue: b, max_capacity: <max>}
  - launch_task: {name: w, count: 5, queue: b, cpus: <cpus>, mem: 1GiB}
  - expect_preemption: {queue: b, ideal: {mem: <ideal>}}
---
name: a pending task is due nothing on an agent that is lost or in another partition
extends: _eager.yaml
cluster: {agents: {lost: {mem: 10GiB, gpus: 1}, labelled: {mem: 10GiB, gpus: 1, label: x}}}
steps:
  - launch_task: {name: w, queue: b, mem: 1GiB, gpus: 1}
  - expect_preemption: {queue: b, ideal: {mem: 1GiB}}
  - lose_agent: lost
  - expect_preemption: {queue: b, ideal: {}}
---
name: a pending task is due no room that a master holds
extends: _eager.yaml
cases:
  - {master: true, ideal: {}}
  - {master: false, ideal: {mem: 5GiB}}
steps:
  - launch_task: {name: low, master: <master>, queue: a, mem: 6GiB}
  - settle
  - expect_launched_tasks: [low]
  - launch_task: {name: high, queue: b, mem: 5GiB}
  - expect_preemption: {queue: b, ideal: <ideal>}
---
name: a pending task is due no room that a queue holds within its guarantee
extends: _eager.yaml
steps:
  - launch_task: {name: low, queue: a, cpus: 60, mem: 5GiB}
  - settle
  - launch_task: {name: high, queue: b, cpus: 60, mem: 1GiB}
  - expect_preemption: {queue: b, ideal: {}}
---
name: a task that has reserved a node is due its size once
extends: _eager.yaml
scheduler: {capacity: {reservations: true}}
steps:
  - launch_task: {name: low, count: 9, queue: a, mem: 1GiB}
  - settle
  - launch_task: {name: high, queue: b, mem: 2GiB}
  - settle
  - launch_task: {name: more, queue: b, mem: 1GiB}
  - launch_task: {name: huge, queue: b, mem: 1TiB}
  - expect_preemption: {queue: b, ideal: {mem: 3GiB}}
  - stabilize
  - expect_killed_tasks: [low-7, low-8]
  - expect_launched_tasks: [high, more]
---
name: a round picks the last tasks of the newest application, until the target is reached
extends: _eager.yaml
steps:
  - launch_task: {name: old, count: 2, app: old, queue: a, mem: 2GiB}
  - launch_task: {name: new, count: 2, queue: a, mem: 2GiB}
  - settle
  - launch_task: {name: late, app: old, mem: 2GiB}
  - settle
  - expect_tasks: {old-*: staging, new-*: staging, late: staging}
  - launch_task: {name: high, queue: b, mem: 1GiB}
  - advance: 3s
  - expect_marked_tasks: [new-1]
  - launch_task: {name: more, count: 4, queue: b, mem: 1GiB}
  - advance: 3s
  - expect_marked_tasks: [new-1, new-0, late]
---
name: each task is killed in the first round after its own wait, and is not submitted again
extends: _eager.yaml
scheduler: {capacity: {preemption: {interval: 2s, wait: 5s}}}
steps:
  - launch_task: {name: low, count: 10, queue: a, mem: 1GiB}
  - settle
  - send_status: {task: low-*, state: running}
  - advance: 3s
  - launch_task: {name: first, queue: b, mem: 1GiB} # a mark at 4 s
  - advance: 2s
  - launch_task: {name: second, queue: b, mem: 1GiB} # another at 6 s
  - advance: 4999ms
  - expect_killed_tasks: []
  - advance: 1ms
  - expect_killed_tasks: [low-9]
  - advance: 2s
  - expect_killed_tasks: [low-8]
  - send_status: {task: low-9, state: killed}
  - expect_marked_tasks: [low-8]
  - stabilize
  - expect_launched_tasks: {first: {state: running}, second: {state: running}}
  - expect_usage: {queue: a, pending: {}}
---
name: a restart forgets the marks, so the wait begins again
extends: _eager.yaml
steps:
  - launch_task: {name: low, count: 10, queue: a, mem: 1GiB}
  - settle
  - launch_task: {name: high, queue: b, mem: 1GiB}
  - advance: 10s
  - expect_marked_tasks: [low-9]
  - restart_scheduler
  - expect_marked_tasks: []
  - advance: 16s
  - expect_killed_tasks: []
  - advance: 1s
  - expect_killed_tasks: [low-9]
---
name: each partition is preempted by its own shares
extends: _eager.yaml
scheduler: {capacity: {queues: {a: {labels: {x: {capacity: 0.8}}}, b: {labels: {x: {capacity: 0.2}}}}}}
cluster: {agents: {x1: {mem: 10GiB, label: x}}}
steps:
  - launch_task: {name: low, count: 10, app: etl, queue: a, label: x, mem: 1GiB}
  - launch_task: {name: plain, count: 10, app: etl, mem: 1GiB}
  - settle
  - expect_launched_tasks: {low-*: {agent: x1, count: 10}, plain-*: {agent: n, count: 10}}
  - launch_task: {name: high, count: 5, queue: b, label: x, mem: 1GiB}
  - expect_preemption: {queue: a, label: x, ideal: {mem: 8GiB}}
  - stabilize
  - expect_killed_tasks: [low-8, low-9]
  - expect_launched_tasks: [high-0, high-1]
---
name: a round drops the newest node reservation first
extends: _eager.yaml
scheduler: {capacity: {reservations: true}}
cluster: {agents: {m: {mem: 10GiB}, o: {mem: 10GiB}}}
steps:
  - launch_task: {name: small, count: 3, queue: b, mem: 1GiB}
  - settle
  - launch_task: {name: older, queue: a, mem: 10GiB}
  - heartbeat: n
  - launch_task: {name: newer, queue: a, mem: 10GiB}
  - heartbeat: m
  - set_entitlement: {queue: a, max_capacity: 0.5}
  - advance: 3s
  - expect_node: {agent: n, reserved_for: [older]}
  - expect_node: {agent: m, reserved_for: []}
  - expect_marked_tasks: []
---
name: pending tasks are not due the same room twice
extends: _eager.yaml
cluster: {agents: {n: {gpus: 1}, plain: {mem: 10GiB}}}
steps:
  - launch_task: {name: first, count: 2, queue: b, mem: 1GiB, gpus: 1}
  - launch_task: {name: second, queue: b, mem: 2GiB, gpus: 1}
  - expect_preemption: {queue: b, ideal: {mem: 1GiB}}
---
name: a queue does not take room on paper for what it asks beyond its guarantee
extends: _eager.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.1}}}}
matrix: {used: [0, 2GiB]}
steps:
  - inc_usage: {queue: a, used: {mem: <used>}}
  - launch_task: {name: greedy, count: 10, queue: a, mem: 1GiB}
  - launch_task: {name: w, count: 5, queue: b, mem: 1GiB}
  - expect_preemption: {queue: b, ideal: {mem: 5GiB}}
---
name: a task that has ended holds no room
extends: _eager.yaml
matrix: {state: [finished, lost]}
steps:
  - launch_task: {name: low, queue: a, cpus: 60, mem: 1GiB}
  - settle
  - send_status: {task: low, state: <state>}
  - launch_task: {name: high, queue: b, cpus: 60, mem: 1GiB}
  - expect_preemption: {queue: b, ideal: {mem: 1GiB}}
---
name: what is pending by hand adds to the pending tasks
extends: _eager.yaml
steps:
  - launch_task: {name: placed, queue: b, mem: 1GiB}
  - settle
  - expect_launched_tasks: [placed]
  - launch_task: {name: w, queue: b, mem: 1GiB}
  - inc_usage: {queue: b, pending: {mem: 2GiB}}
  - expect_preemption: {queue: b, ideal: {mem: 4GiB}}
---
name: a user is due what the rounded user limit lets in
extends: _eager.yaml
scheduler: {capacity: {min_allocation: {mem: 1GiB}, user_limit_factor: 0.3}}
steps:
  - launch_task: {name: w, count: 5, queue: b, mem: 1GiB}
  - expect_preemption: {queue: b, ideal: {mem: 3GiB}}
---
name: room is made on an agent that others have a part of, however small its latest offer
extends: _eager.yaml
cluster: {agents: {n: {reserved: [{cpus: 50, role: other}]}}}
steps:
  - launch_task: {name: low, count: 9, queue: a, cpus: 5, mem: 1GiB}
  - send_offer: n
  - send_offer: {agent: n, cpus: 1}
  - launch_task: {name: high, count: 2, queue: b, cpus: 48, mem: 2GiB}
  - expect_preemption: {queue: b, ideal: {mem: 2GiB}}
---
name: more tasks of an application that already waits are met in the next round
extends: _eager.yaml
scheduler: {capacity: {preemption: {wait: 10m}}}
steps:
  - launch_task: {name: low, count: 10, queue: a, mem: 1GiB}
  - settle
  - launch_task: {name: first, app: web, queue: b, mem: 1GiB}
  - advance: 30s
  - launch_task: {name: second, app: web, mem: 1GiB}
  - advance: 3s
  - expect_marked_tasks: [low-8, low-9]
  - stabilize
  - expect_killed_tasks: [low-8, low-9]
---
name: a later mark in one queue does not put off a kill in another
extends: _eager.yaml
steps:
  - launch_task: {name: a, queue: a, mem: 1GiB}
  - launch_task: {name: b, queue: b, mem: 1GiB}
  - settle
  - set_entitlement: {queue: b, capacity: 0, max_capacity: 0}
  - advance: 3s
  - set_entitlement: {queue: a, capacity: 0, max_capacity: 0}
  - advance: 15s
  - expect_killed_tasks: [b]
  - advance: 3s
  - expect_killed_tasks: [a]
---
name: a later scheduler counts what its tasks hold as part of its room on an agent
extends: _eager.yaml
cluster: {agents: {n: {reserved: [{cpus: 50, role: other}]}}}
steps:
  - launch_task: {name: low, count: 9, queue: a, cpus: 5, mem: 1GiB}
  - send_offer: n
  - restart_scheduler
  - send_offer: n
  - launch_task: {name: high, count: 2, queue: b, cpus: 48, mem: 2GiB}
  - expect_preemption: {queue: b, ideal: {mem: 2GiB}}
---
name: a small first offer does not limit the room that can be made on an agent
extends: _eager.yaml
steps:
  - send_offer: {agent: n, cpus: 1}
  - launch_task: {name: low, count: 10, queue: a, cpus: 5, mem: 1GiB}
  - send_offer: n
  - launch_task: {name: high, queue: b, cpus: 48, mem: 2GiB}
  - expect_preemption: {queue: b, ideal: {mem: 2GiB}}
---
name: an agent that shrinks below what runs on it has room only for what it now has
extends: _eager.yaml
steps:
  - launch_task: {name: low, count: 9, queue: a, cpus: 10, mem: 1GiB}
  - send_offer: n
  - change_agent: {agent: n, cpus: 50}
  - send_offer: n
  - launch_task: {name: high, queue: b, cpus: 55, mem: 2GiB}
  - expect_preemption: {queue: b, ideal: {}}
