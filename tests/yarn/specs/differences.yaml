# Where `capacity` and Hadoop part ways, with both answers.
name: siblings must sum to 100% (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: expect_no_violation}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: {expect_refused: bad-sum}}
steps:
  - set_entitlement: {queue: a, capacity: 25%}
  - <answer>
---
name: a parent must have children (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: nonzero-capacity}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: bad-sum}
steps:
  - add_queue: a.x
  - expect_refused: not-a-parent
  - launch_task: {name: t, queue: a, cpus: 1, mem: 1GiB}
  - add_queue: {queue: c, capacity: 10%}
  - expect_refused: <answer>
---
name: the memory calculator records one cpu (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: 3}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: 1}
steps:
  - launch_task: {name: t, queue: a, cpus: 3, mem: 1GiB}
  - settle
  - expect_tasks: {t: {cpus: <answer>}}
---
name: amounts are whole, and shares are floats (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: 10240.5}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: 10240}
steps:
  - change_agent: {agent: n-0, mem: 10241}
  - expect_queue: {queue: a, guarantee: {mem: <answer>}}
---
name: equal queues take turns in another order (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: [x]}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: [y]}
steps:
  - add_queue: c
  - add_queue: d
  - launch_task: {name: x, queue: c, cpus: 1, mem: 1GiB}
  - launch_task: {name: y, queue: d, cpus: 1, mem: 1GiB}
  - heartbeat: n-0
  - expect_launched_tasks: <answer>
---
name: a task that no node could hold is refused (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: {expect_tasks: {t: pending}}}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: {expect_refused: above-max-allocation}}
steps:
  - launch_task: {name: t, queue: a, cpus: 1, mem: 11GiB}
  - <answer>
---
name: a task with no master counts against the master limit (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: {}}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: {cpus: 1, mem: 1GiB}}
steps:
  - launch_task: {name: t, queue: a, cpus: 1, mem: 1GiB}
  - expect_usage: {queue: a, am_used: <answer>}
---
name: an application ends with its master (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: active}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: finished}
steps:
  - launch_task: {name: m, queue: a, cpus: 1, mem: 1GiB, app: etl, master: true}
  - settle
  - send_status: {task: m, state: finished}
  - expect_app: {app: etl, state: <answer>}
---
name: a mark outlasts its cause (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: 0}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: 1}
steps:
  - launch_task: {name: x, count: 20, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - launch_task: {name: y, count: 10, queue: b, cpus: 1, mem: 1GiB}
  - advance: 3s
  - kill_task: y-*
  - advance: 3s
  - expect_marked_tasks: {count: <answer>}
---
name: preemption picks nothing larger than a round allows (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: 2}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: 0}
steps:
  - launch_task: {name: x, count: 4, queue: a, cpus: 1, mem: 5GiB}
  - settle
  - launch_task: {name: y, count: 2, queue: b, cpus: 1, mem: 5GiB}
  - stabilize: {for: 10m}
  - expect_killed_tasks: <answer>
---
name: a counter can go below zero (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: {expect_refused: underflow}}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: {expect_usage: {queue: a, used: {cpus: -1}}}}
steps:
  - dec_usage: {queue: a, used: {cpus: 1}}
  - <answer>
---
name: other things are refused (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: {expect_refused: bad-resource}}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: expect_no_violation}
steps:
  - inc_usage: {queue: a, used: {cpus: -1}}
  - <answer>
---
name: a wait is explained in other words (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: "no agent has offered*"}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: "*insufficient*"}
steps:
  - launch_task: {name: x, count: 21, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_tasks: {x-20: {why: <answer>}}
---
name: no offer is held (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: [t]}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: []}
steps:
  - send_offer: n-0
  - launch_task: {name: t, queue: a, cpus: 1, mem: 1GiB}
  - expect_launched_tasks: <answer>
---
name: a resource type must be configured (<scheduler>)
extends: _both.yaml
cases:
  - {scheduler: capacity, config: {from: _capacity.yaml}, answer: {expect_tasks: {t: pending}}}
  - {scheduler: yarn, config: {config: _halves.properties}, answer: {expect_refused: bad-resource}}
steps:
  - launch_task: {name: t, queue: a, cpus: 1, mem: 1GiB, gpus: 1}
  - <answer>
