name: a kill's result comes later, and repeating it is harmless
tags: [M40]
extends: _cluster.yaml
scheduler: {scripted: {profile: {killing_state: <capable>, suppressed_roles: [test]}}}
cases:
  - {capable: false, events: [{state: killed, source: agent}]}
  - {capable: true, events: [{state: killing}, {state: killed}]}
steps:
  - send_offer: {agent: a1, force: true}
  - launch: {name: db, cpus: 1}
  - stabilize
  - kill: {task: db, agent_id: a1}
  - kill: db
  - expect_events: []
  - expect_tasks: {db: running}
  - stabilize
  - expect_events: {in_order: <events>}
---
name: a task that ends before the kill takes effect is a race
tags: [M40]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - kill: db
  - send_status: {task: db, state: finished}
  - stabilize
  - expect_tasks: {db: finished}
---
name: the default executor kills a group with any member, and no other group
tags: [M40]
extends: _cluster.yaml
cases:
  - {command: null, sibling: killed}
  - {command: run, sibling: running}
steps:
  - send_offer: a1
  - accept:
      - launch_group:
          executor: &e {id: e, command: <command>, cpus: 1, mem: 32, disk: 1}
          tasks: [{name: before, mem: 1}]
      - launch_group: {executor: *e, tasks: [{name: w, count: 3, mem: 1}]}
      - launch_group: {executor: *e, tasks: [{name: after, mem: 1}]}
  - kill: w-1
  - stabilize
  - expect_tasks: {before: running, w-0: <sibling>, w-1: killed, w-2: <sibling>, after: running}
---
name: killing a member that has ended leaves its group alone
tags: [M40]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept:
      - launch_group: {executor: {id: e, cpus: 1, mem: 32, disk: 1}, tasks: [{name: w, count: 2, mem: 1}]}
  - drop_calls: {acknowledge: 1}
  - send_status: {task: w-0, state: finished}
  - kill: w-0
  - stabilize
  - expect_tasks: {w-1: running}
---
name: a kill that names the wrong agent is ignored
tags: [M40]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - kill: {task: db, agent_id: a2}
  - expect_violation: {invariant: invalid-operation, cause: "the kill of db names agent a2, but it is on a1"}
  - stabilize
  - expect_tasks: {db: running}
---
name: the master keeps a kill for a disconnected agent, until it gives up or fails over
tags: [M41]
extends: _cluster.yaml
cases:
  - {first: {advance: 74s}, then: null, state: killed}
  - {first: {disconnect: {failover: false}}, then: reconnect, state: killed}
  - {first: {advance: 75s}, then: null, state: running}
  - {first: disconnect, then: reconnect, state: running}
steps:
  - include: _run-db.yaml
  - lose_agent: {agent: a1, gradually: true}
  - kill: db
  - expect_events: []
  - <first>
  - <then>
  - return_agent: a1
  - stabilize
  - expect_tasks: {db: <state>}
---
name: a kill that reached the agent outlasts its loss
tags: [M41]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - kill: db
  - lose_agent: a1
  - stabilize
  - expect_tasks: {db: unreachable}
  - return_agent: a1
  - stabilize
  - expect_tasks: {db: killed}
---
name: a kill of a task that the master does not hold is answered as a reconciliation
tags: [M41]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - kill: stranger
  - expect_events: [{task: stranger, state: unknown, reason: reconciliation}]
  - lose_agent: a1
  - kill: {task: db, agent_id: a1}
  - expect_events: [{task: db, state: unreachable, reason: reconciliation}]
