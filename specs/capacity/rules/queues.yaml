name: a parent's new entitlement reaches all the queues below it, and no label
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {labels: {x: {capacity: 1}}, queues: {b: {capacity: 0.5, queues: {c: {capacity: 0.5}}}}}}}}
steps:
  - set_entitlement: {queue: a, capacity: 0.4, max_capacity: 0.8}
  - expect_queue: {queue: a.b.c, absolute_capacity: 0.1, absolute_max_capacity: 0.8}
  - expect_queue: {queue: root, capacity: 1, max_capacity: 1}
  - expect_queue: {queue: a, label: x, capacity: 1, max_capacity: 1}
---
name: an added queue has its maximum under its parent's, and survives a restart
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.5, max_capacity: 0.5, queues: {}}}}}
matrix: {meanwhile: [null, restart_scheduler]}
steps:
  - add_queue: {queue: a.b, max_capacity: 0.5}
  - <meanwhile>
  - expect_queue: {queue: a.b, capacity: 0, used_capacity: 0, limit: {mem: 25GiB}}
---
name: a removed queue takes its usage with it, and comes back as a new one
extends: _one-queue.yaml
scheduler: {capacity: {queues: {b: {max_capacity: 0.5, max_am_share: 0.5, labels: {x: {capacity: 1}}}}}}
matrix: {meanwhile: [null, restart_scheduler]}
steps:
  - inc_usage: {queue: b, used: {mem: 100GiB}}
  - launch_task: {name: w, queue: a, mem: 1GiB}
  - send_offer: n
  - remove_queue: b
  - expect_launched_tasks: [w]
  - add_queue: b
  - <meanwhile>
  - expect_queue: {queue: b, max_capacity: 1, am_limit: {mem: 10GiB}}
  - expect_queue: {queue: b, label: x, capacity: 0}
  - expect_usage: {queue: b, used: {}}
---
name: a queue cannot be removed while a task of it is being killed
extends: _one-queue.yaml
steps:
  - add_queue: b
  - launch_task: {name: w, app: etl, queue: b, mem: 1GiB}
  - settle
  - finish_app: etl
  - expect_killed_tasks: [w]
  - remove_queue: b
  - expect_refused: has-applications
  - send_status: {task: w, state: killed}
  - remove_queue: b
  - restart_scheduler
  - launch_task: {name: late, queue: b, mem: 1GiB}
  - expect_refused: unknown-queue
---
name: a new configuration may drop a queue whose work has ended
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: b, mem: 1GiB}
  - kill_task: db
  - restart_scheduler: {config: {queues: {a: {capacity: 1}}}}
  - launch_task: {name: db, queue: b, mem: 1GiB}
  - expect_refused: unknown-queue
---
name: a new configuration may not turn a leaf that has work into a parent
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: b, mem: 1GiB}
  - restart_scheduler: {change: {queues: {b: {queues: {c: {}}}}}}
  - expect_refused: has-applications
---
name: an entitlement that a configuration has overruled does not come back
extends: ../_halves.yaml
steps:
  - set_entitlement: {queue: a, capacity: 10%}
  - restart_scheduler: {change: {queues: {a: {max_capacity: 80%}}}}
  - expect_queue: {queue: a, capacity: 50%, max_capacity: 80%}
  - restart_scheduler: {change: {queues: {a: {max_capacity: 1}}}}
  - expect_queue: {queue: a, capacity: 50%}
---
name: a new configuration must leave room for the entitlements that survive
extends: ../_halves.yaml
steps:
  - set_entitlement: {queue: a, capacity: 0}
  - set_entitlement: {queue: b, capacity: 1}
  - restart_scheduler: {change: {queues: {a: {capacity: 10%}}}}
  - expect_refused: bad-sum
---
name: a queue may use the labels that its parent may, unless it names its own
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {accessible_labels: [x], queues: {heir: {}, own: {accessible_labels: [y]}}}}}}
cluster: {agents: {x1: {mem: 1GiB, label: x}, y1: {mem: 1GiB, label: y}}}
steps:
  - launch_task: {name: x, queue: a.own, label: x, mem: 1GiB}
  - expect_refused: label-not-accessible
  - launch_task: {name: x, queue: a.heir, label: x, mem: 1GiB}
  - launch_task: {name: y, queue: a.own, label: y, mem: 1GiB}
  - settle
  - expect_launched_tasks: {x: {agent: x1}, y: {agent: y1}}
---
name: a task that waits in one partition does not hold up its application in another
extends: _one-queue.yaml
cluster: {agents: {x1: {mem: 1GiB, label: x}}}
steps:
  - launch_task: {name: huge, app: etl, queue: a, mem: 1TiB}
  - launch_task: {name: behind, app: etl, mem: 1GiB}
  - launch_task: {name: x, count: 2, app: etl, label: x, mem: 1GiB}
  - settle
  - expect_launched_tasks: {x-0: {agent: x1}}
  - expect_tasks: {behind: {why: it waits behind huge of its application}}
  - finish_app: etl
  - expect_killed_tasks: [x-0]
  - expect_usage: {queue: a, pending: {}}
  - expect_usage: {queue: a, label: x, pending: {}}
---
name: the counters carry every resource but ports
extends: _one-queue.yaml
cluster: {agents: {n: {gpus: 2, ports: 8080, custom: {fpga: 4}}}}
steps:
  - launch_task: {name: w, queue: a, disk: 1GiB, gpus: 1, ports: 8080, custom: {fpga: 2}}
  - settle
  - expect_usage: {queue: root, used: {disk: 1GiB, gpus: 1, custom: {fpga: 2}}, pending: {}}
  - dec_usage: {queue: a, used: {custom: {fpga: 3}}}
  - expect_refused: underflow
  - inc_usage: {queue: a, used: {ports: 8081}}
  - expect_refused: bad-resource
  - dec_usage: {queue: a, used: {custom: {fpga: 1}}}
  - send_status: {task: w, state: finished}
  - expect_usage: {queue: root, used: {}}
---
name: a figure between two thousandths is shown rounded down
extends: _one-queue.yaml
scheduler: {capacity: {calculator: dominant, queues: {a: {capacity: 2/3}}}}
steps:
  - expect_queue: {queue: a, guarantee: {cpus: 66.666, mem: 68266.666}}
---
name: the name of a finished application makes a new one
extends: ../_halves.yaml
steps:
  - launch_task: {name: old, app: etl, queue: a, mem: 1GiB}
  - finish_app: etl
  - launch_task: {name: new, app: etl, user: u0, queue: b, mem: 1GiB}
  - launch_task: {name: more, app: etl, user: u0, queue: b, mem: 1GiB}
  - expect_app: {app: etl, state: active, pending: 2}
---
name: a setting out of its range is refused
scheduler: {capacity: <config>}
matrix:
  config:
    - {queues: {}, preemption: {dead_zone: -0.1}}
    - {queues: {}, preemption: {per_round: 1.1}}
    - {queues: {a: {max_am_share: 1.1}}}
steps:
  - expect_refused: bad-setting
---
name: the smallest and the largest task may be the same
extends: _one-queue.yaml
scheduler: {capacity: {min_allocation: {mem: 1GiB}, max_allocation: {mem: 1GiB}}}
steps:
  - launch_task: {name: w, queue: a, mem: 1}
  - expect_usage: {queue: a, pending: {mem: 1GiB}}
---
name: the siblings of a removed queue still count in the sum
extends: ../_halves.yaml
steps:
  - add_queue: c
  - remove_queue: c
  - expect_queue: {queue: "*", capacity: 0.5}
  - set_entitlement: {queue: a, capacity: 0.6}
  - expect_refused: bad-sum
---
name: a task is launched whatever its name
extends: _one-queue.yaml
cases:
  - {part: 'a\b'}
  - {part: "a\tb"}
  - {part: this-part-has-forty-four-characters-in-total}
steps:
  - launch_task: {name: <part><part><part><part><part><part>, queue: a, mem: 1GiB}
  - settle
  - expect_launched_tasks: 1
---
name: a task says that no agent is large enough only if none in its partition and in reach is
extends: _one-queue.yaml
scheduler: {capacity: {user_limit_factor: 1}}
cluster: {agents: {large: {mem: 1TiB}, labelled: {mem: 1TiB, label: x}}}
steps:
  - launch_task: {name: huge, queue: a, mem: 1TiB}
  - expect_tasks: {huge: {why: "no agent has offered *"}}
  - lose_agent: large
  - expect_tasks: {huge: {why: "no agent is large enough *"}}
