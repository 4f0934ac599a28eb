name: a tie goes to the larger capacity, then to the queue that was declared or added first
extends: _one-queue.yaml
scheduler: {capacity: {queues: {a: {capacity: 0.1}, z: {capacity: 0.2}, y: {capacity: 0.2}}}}
matrix: {meanwhile: [null, restart_scheduler]}
steps:
  - add_queue: d
  - add_queue: c
  - <meanwhile>
  - add_queue: b
  - launch_task: {name: a, queue: a, mem: 1GiB}
  - launch_task: {name: b, queue: b, mem: 1GiB}
  - launch_task: {name: c, queue: c, mem: 1GiB}
  - launch_task: {name: d, queue: d, mem: 1GiB}
  - launch_task: {name: y, queue: y, mem: 1GiB}
  - launch_task: {name: z, queue: z, mem: 1GiB}
  - <meanwhile>
  - settle
  - expect_launched_tasks: [a, b, c, d, y, z]
  - expect_placements: {tasks: {in_order: [z, y, a, d, c, b]}, count: 6}
---
name: the least served parent goes first, whatever its leaves use
extends: _one-queue.yaml
scheduler:
  capacity: {queues: {a: {capacity: 0.5, queues: {busy: {capacity: 0.5}, idle: {capacity: 0.5}}}, b: {capacity: 0.5}}}
steps:
  - inc_usage: {queue: a.busy, used: {mem: 20GiB}}
  - inc_usage: {queue: b, used: {mem: 10GiB}}
  - launch_task: {name: first, queue: root.a.idle, mem: 1GiB}
  - launch_task: {name: second, queue: b, mem: 1GiB}
  - heartbeat: n
  - expect_launched_tasks: [second]
---
name: the dominant calculator orders queues by their larger share
extends: ../_halves.yaml
scheduler: {capacity: {calculator: <calculator>}}
cases:
  - {calculator: memory, first: a, share: 1/32, counted: [mem]}
  - {calculator: dominant, first: b, share: 1/2, counted: [mem, cpus]}
steps:
  - inc_usage: {queue: a, used: {cpus: 8, mem: 1GiB}}
  - inc_usage: {queue: b, used: {cpus: 1, mem: 4GiB}}
  - expect_queue: {queue: a, absolute_used_capacity: <share>, counted: <counted>}
  - launch_task: {name: a, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: b, queue: b, cpus: 1, mem: 1GiB}
  - heartbeat: a1
  - expect_launched_tasks: {<first>: {agent: a1}}
---
name: a new entitlement reorders the queues at once
extends: ../_halves.yaml
steps:
  - launch_task: {name: a, queue: a, mem: 1GiB}
  - launch_task: {name: b, queue: b, mem: 1GiB}
  - set_entitlement: {queue: a, capacity: 25%}
  - heartbeat: a1
  - expect_launched_tasks: {b: {agent: a1}}
---
name: applications go in the order of submission, even with tasks that were added later
extends: _one-queue.yaml
steps:
  - launch_task: {name: first, app: old, queue: a, mem: 2GiB}
  - launch_task: {name: young, count: 2, queue: a, mem: 1GiB}
  - launch_task: {name: youngest, queue: a, mem: 1GiB}
  - launch_task: {name: second, app: old, mem: 1GiB}
  - settle
  - expect_launched_tasks: 5
  - expect_placements: {tasks: {in_order: [first, second, young-0, young-1, youngest]}}
---
name: a task must fit its agent in every resource, counted or not
extends: _one-queue.yaml
cluster: {agents: {rich: {cpus: 200, mem: 200GiB, disk: 200GiB, gpus: 1, ports: 8080, custom: {fpga: 1}}}}
cases:
  - {needs: cpus, amount: 101}
  - {needs: disk, amount: 101GiB}
  - {needs: gpus, amount: 1}
  - {needs: ports, amount: 8080}
  - {needs: custom, amount: {fpga: 1}}
steps:
  - launch_task: {name: w, count: 2, queue: a, mem: 1GiB, <needs>: <amount>, env: {KEY: value}}
  - settle
  - expect_launched_tasks: {w-0: {agent: rich, <needs>: <amount>, env: {KEY: value}}}
---
name: an agent with less than the minimum allocation free is not reserved
extends: ../_reserving.yaml
steps:
  - launch_task: {name: full, queue: b, cpus: 1, mem: 4096}
  - launch_task: {name: next, queue: b, cpus: 1, mem: 1024}
  - send_offer: n0
  - heartbeat: n0
  - so_far: [expect_launched_tasks: {full: {agent: n0}}]
  - expect_node: {agent: n0, reserved_for: []}
---
name: a queue that its parent's limit blocks passes its turn, and gets it back when a sibling's task ends
extends: _one-queue.yaml
scheduler:
  capacity:
    calculator: dominant
    queues: {a: {capacity: 0.1, max_capacity: 0.1, queues: {x: {capacity: 0.5}, y: {capacity: 0.5}}}, b: {}}
cases:
  - {cpus: 1, mem: 6GiB}
  - {cpus: 6, mem: 1GiB}
steps:
  - launch_task: {name: x, queue: a.x, cpus: <cpus>, mem: <mem>}
  - launch_task: {name: y, queue: a.y, cpus: <cpus>, mem: <mem>}
  - launch_task: {name: small, queue: a.y, cpus: 1, mem: 1GiB}
  - launch_task: {name: b, queue: b, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: [x, small, b]
  - expect_tasks: {y: {why: "queue a uses *"}}
  - send_status: {task: x, state: finished}
  - settle
  - expect_launched_tasks: [y]
---
name: settle spreads tasks over the agents, and stabilize fills one after the other
extends: ../_halves.yaml
cases:
  - {step: settle, second: a2}
  - {step: stabilize, second: a1}
steps:
  - launch_task: {name: w, count: 3, queue: a, cpus: 1, mem: 1GiB}
  - <step>
  - expect_launched_tasks: {w-0: {agent: a1}, w-1: {agent: <second>}, w-2: {agent: a1}}
---
name: a heartbeat takes no time, and leaves no offer held and no filter
extends: ../_halves.yaml
steps:
  - heartbeat: a1
  - expect_declined_offers: [a1]
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
  - expect_launched_tasks: []
  - heartbeat: a1
  - send_offer: a1
  - expect_launched_tasks: [w-1]
  - expect_time: 0s
---
name: new work goes to the first held offers that it fits
scheduler: {capacity: {queues: {a: {capacity: 1}}}}
cluster: {agents: {n0: {mem: 1GiB}, n1: {mem: 4GiB}, n2: {mem: 2GiB}, n3: {mem: 4GiB}, n4: {mem: 8GiB}}}
steps:
  - send_offer: n0
  - send_offer: [n1, n2, n3, n4]
  - launch_task: {name: large, queue: a, mem: 8GiB}
  - expect_launched_tasks: {large: {agent: n4}}
  - launch_task: {name: w, count: 2, queue: a, mem: 3GiB}
  - expect_launched_tasks: {w-0: {agent: n1}, w-1: {agent: n3}}
  - launch_task: {name: small, queue: a, mem: 1GiB}
  - expect_launched_tasks: {small: {agent: n0}}
---
name: two held offers of one agent are used together
extends: ../_halves.yaml
steps:
  - launch_task: {name: w, queue: a, cpus: 2, mem: 2GiB}
  - send_offer: {agent: a1, cpus: 1, mem: 1GiB}
  - send_offer: {agent: a1, cpus: 1, mem: 1GiB}
  - expect_launched_tasks: {w: {agent: a1}}
  - advance: 1m
  - expect_declined_offers: []
