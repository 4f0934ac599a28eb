name: an implicit reconciliation lists the tasks on registered agents
tags: [M42]
extends: _cluster.yaml
steps:
  - reconcile
  - expect_events: []
  - send_offer: a2
  - launch: {name: web, cpus: 1}
  - include: _run-db.yaml
  - lose_agent: {agent: a2, gradually: true}
  - reconcile
  - expect_events:
      in_order:
        - {task: web, agent: a2, state: staging}
        - {task: db, agent: a1, state: running, source: master, reason: reconciliation, needs_acknowledgement: false}
  - lose_agent: a2
  - reconcile
  - expect_events: [{task: db}]
---
name: a held task is reconciled to the last update that was forwarded
tags: [M43]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - send_status: {task: db, state: failed}
  - reconcile: [db, stranger]
  - expect_events: {in_order: [{task: db, state: running}, {task: stranger, state: unknown}]}
  - acknowledge: db
  - acknowledge: db
---
name: any other task is reconciled by the agent that is named
tags: [M43]
extends: _cluster.yaml
scheduler: {scripted: {profile: {partition_aware: <aware>}}}
cluster: {agents: {a3: {cpus: 1}}}
cases:
  - {aware: true, up: gone, lost: unreachable, removed: gone_by_operator, unknown: unknown}
  - {aware: false, up: lost, lost: lost, removed: lost, unknown: lost}
steps:
  - lose_agent: a2
  - remove_agent: a3
  - reconcile: {tasks: [t], agent_id: a1}
  - expect_events: [{task: t, agent: a1, state: <up>, reason: reconciliation}]
  - reconcile: {tasks: [t], agent_id: a2}
  - expect_events: [{state: <lost>}]
  - reconcile: {tasks: [t], agent_id: a3}
  - expect_events: [{state: <removed>}]
  - reconcile: {tasks: [t], agent_id: nowhere}
  - expect_events: [{state: <unknown>}]
  - reconcile: [t]
  - expect_events: [{state: <unknown>, agent: null}]
---
name: a new master says nothing that an agent yet to register could contradict
tags: [M44]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - disconnect
  - reconnect: {without: a1}
  - reconcile: [db, stranger]
  - expect_events: []
  - reconcile: {tasks: [db], agent_id: a1}
  - expect_events: []
  - reconcile
  - expect_events: []
  - reconcile: {tasks: [stranger], agent_id: a2}
  - expect_events: [{state: gone}]
  - reconcile: {tasks: [stranger], agent_id: nowhere}
  - expect_events: [{state: unknown}]
  - return_agent: a1
  - expect_events: []
  - reconcile: [db, stranger]
  - expect_events: [{task: db, state: running}, {task: stranger, state: unknown}]
