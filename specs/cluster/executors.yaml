name: a custom executor's resources are taken once, and held until it exits
tags: [M32]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: w, count: 2, cpus: 1, executor: {id: e, command: run, cpus: 2}}
  - expect_agent: {agent: a1, used: {cpus: 4}}
  - send_status: {task: w-*, state: finished}
  - send_offer
  - expect_events: [{agent: a1, cpus: 2, executors: [e]}, {agent: a2, executors: []}]
  - shutdown: {agent: a1, executor: e}
  - expect_events: [{event: executor_exited, agent: a1, id: e}]
  - expect_agent: {agent: a1, used: {}, free: {cpus: 4, mem: 4GiB, disk: 1000}}
---
name: a custom executor needs a command, a valid id and the description that it runs under
tags: [M32]
extends: _cluster.yaml
cases:
  - {executor: {id: new, cpus: 1}, cause: "*custom executor with no command"}
  - {executor: {id: a/b, command: run}, cause: "*not a valid executor id"}
  - {executor: {id: new, command: run, cpus: -1}, cause: "*negative amount"}
  - {executor: {id: e, command: other, cpus: 1}, cause: "*with another description"}
  - {executor: {id: e, command: run, cpus: 0.5}, cause: "*with another description"}
steps:
  - send_offer: a1
  - accept:
      - launch: [{name: a, cpus: 1, executor: {id: e, command: run, cpus: 1}}, {name: b, cpus: 1, executor: <executor>}]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_tasks: {a: staging, b: error}
---
name: a new executor must fit beside its task
tags: [M32]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 3, executor: {id: e, command: run, cpus: 2}}
  - expect_violation: {invariant: overcommit, cause: executor e needs*}
  - expect_agent: {agent: a1, used: {}, free: {cpus: 4, mem: 4GiB, disk: 1000}}
---
name: launching under an executor that has exited since the offer is a race, if the task itself fits
tags: [M32]
extends: _cluster.yaml
cases:
  - {cpus: 1, verdict: expect_no_violation}
  - {cpus: 2, verdict: {expect_violation: overcommit}}
steps:
  - send_offer: a1
  - launch: {name: a, cpus: 1, executor: &e {id: e, command: run, cpus: 2}}
  - send_offer: a1
  - end_executor: a
  - launch: {name: b, cpus: <cpus>, executor: *e}
  - <verdict>
  - expect_tasks: {b: error}
---
name: an executor that the offer does not list may be counted on until its exit is told
tags: [M32]
extends: _cluster.yaml
cases:
  - {hold: {hold: events}, verdict: expect_no_violation}
  - {hold: null, verdict: {expect_violation: overcommit}}
steps:
  - send_offer: {agent: a1, cpus: 1}
  - send_offer: a1
  - accept:
      offers: [offer-2]
      operations: [launch: [{name: a, cpus: 1, executor: &e {id: e, command: run, cpus: 2}}]]
  - <hold>
  - end_executor: a
  - launch: {name: b, cpus: 1, executor: *e}
  - <verdict>
  - expect_tasks: {b: error}
  - if_possible: release
---
name: a group's default executor exits with its last task
tags: [M33]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept:
      - launch_group: {executor: &e {id: e, cpus: 0.01, mem: 32, disk: 1}, tasks: [{name: w, count: 2, cpus: 1}]}
      - launch_group: {executor: *e, tasks: [{name: late, cpus: 1}]}
  - expect_agent: {agent: a1, used: {cpus: 3.01, mem: 32, disk: 1}}
  - send_status: {task: w-*, state: finished}
  - expect_events: [{task: w-0}, {task: w-1}]
  - send_status: {task: late, state: finished}
  - expect_events: {in_order: [{task: late}, {event: executor_exited, id: e}]}
  - expect_agent: {agent: a1, used: {}}
---
name: one bad member fails the whole group
tags: [M33]
extends: _cluster.yaml
cluster: {agents: {a1: {ports: 80-89}}}
cases:
  - {second: {name: b, cpus: 3}, invariant: overcommit, cause: "*needs*"}
  - {second: {name: b, cpus: -1}, invariant: invalid-operation, cause: "*negative amount"}
  - {second: {name: b, id: a, cpus: 1}, invariant: duplicate-task, cause: two tasks of the group*}
  - {second: {name: b, ports: 81-82}, invariant: invalid-operation, cause: "*repeats a port of its group"}
  - {second: {name: b, cpus: 1, executor: {id: x}}, invariant: invalid-operation, cause: "*an executor of its own"}
steps:
  - send_offer: a1
  - accept:
      - launch_group:
          executor: {id: e, cpus: 1, mem: 32, disk: 1}
          tasks: [{name: a, cpus: 1, ports: 80-81}, <second>]
  - expect_violation: {invariant: <invariant>, cause: <cause>}
  - expect_events: [{state: error, reason: task_group_invalid}, {state: error, reason: task_group_invalid}]
  - expect_agent: {agent: a1, used: {}}
---
name: a group needs tasks, and an executor with 0.01 cpus, 32 MiB and some disk
tags: [M33]
extends: _cluster.yaml
cases:
  - {cpus: 0.009, mem: 32, disk: 1, tasks: 1, cause: executor e has only*}
  - {cpus: 0.01, mem: 31.999, disk: 1, tasks: 1, cause: executor e has only*}
  - {cpus: 0.01, mem: 32, disk: 0, tasks: 1, cause: executor e has only*}
  - {cpus: 0.01, mem: 32, disk: 1, tasks: 0, cause: the task group is empty}
steps:
  - send_offer: a1
  - accept:
      - launch_group:
          executor: {id: e, cpus: <cpus>, mem: <mem>, disk: <disk>}
          tasks: [{name: w, count: <tasks>, cpus: 1}]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_agent: {agent: a1, used: {}}
---
name: an executor's exit ends its unfinished tasks, and no others
tags: [M48]
extends: _cluster.yaml
cases:
  - {exit: {end_executor: w-*}, state: failed}
  - {exit: {shutdown: {agent: a1, executor: e}}, state: killed}
steps:
  - send_offer: a1
  - accept:
      - launch: [{name: w, count: 2, cpus: 1, executor: {id: e, command: run, cpus: 1}}]
      - launch: [{name: other, cpus: 1, executor: {id: f, command: run}}]
  - drop_calls: {acknowledge: 1}
  - send_status: {task: w-0, state: finished}
  - <exit>
  - expect_tasks: {w-0: finished, other: staging}
  - expect_events:
      in_order:
        - {task: w-1, state: <state>, reason: executor_terminated, needs_acknowledgement: true}
        - {event: executor_exited, id: e}
  - expect_agent: {agent: a1, used: {cpus: 1}}
---
name: an executor on an agent that is not connected cannot be reached
tags: [M48]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 1, executor: {id: e, command: run, cpus: 1}}
  - lose_agent: {agent: a1, gradually: true}
  - shutdown: {agent: a1, executor: e}
  - if_possible: {end_executor: db}
  - expect_tasks: {db: staging}
  - remove_agent: a1
  - expect_events: [{task: db}, {event: agent_lost}]
  - expect_agent: {agent: a1, used: {}}
---
name: a shutdown leaves an earlier framework's executor of the same id alone
tags: [M48, M50]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: old, cpus: 1, executor: &e {id: e, command: run, cpus: 1}}
  - subscribe: new
  - send_offer: a1
  - launch: {name: new, cpus: 1, executor: *e}
  - shutdown: {agent: a1, executor: e}
  - expect_tasks: {old: staging, new: killed}
---
name: a group's member needs no command
tags: [M33]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept:
      - launch_group: {executor: {id: e, cpus: 1, mem: 32, disk: 1}, tasks: [{name: db, cpus: 1, has_command: false}]}
  - expect_launched_tasks: [db]
