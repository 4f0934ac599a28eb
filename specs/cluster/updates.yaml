name: a task stages in silence, and running may repeat
tags: [M34]
extends: _cluster.yaml
scheduler: {scripted: {profile: {killing_state: true}}}
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - expect_events: []
  - expect_tasks: {db: staging}
  - send_status: {task: db, state: starting}
  - expect_events: [{task: db, agent: a1, state: starting, source: agent, needs_acknowledgement: true}]
  - send_status: {task: db, state: running, healthy: true}
  - send_status: {task: db, state: running, healthy: false, reason: REASON_TASK_HEALTH_CHECK_STATUS_UPDATED}
  - expect_events: [{state: running, healthy: false, ready: null, reason: task_health_check_status_updated}]
  - send_status: {task: db, state: running, ready: true}
  - send_status: {task: db, state: running}
  - expect_events: [{healthy: false, ready: true}]
  - send_status: {task: db, state: killing}
  - if_possible: {send_status: {task: db, state: running}}
  - expect_tasks: {db: killing}
  - stabilize
  - expect_tasks: {db: killed}
---
name: no agent reports these of a running task
tags: [M34]
extends: _cluster.yaml
matrix:
  state: [staging, starting, killing, error, dropped, unreachable, unknown, gone_by_operator]
steps:
  - include: _run-db.yaml
  - if_possible: {send_status: {task: db, state: <state>}}
  - expect_events: []
  - expect_tasks: {db: running}
---
name: a task's end is final, and frees its resources before the acknowledgement
tags: [M35, M36]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
matrix:
  state: [finished, failed, killed, error, dropped, gone, lost]
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - send_status: {task: db, state: <state>}
  - expect_events: [{state: <state>}]
  - expect_agent: {agent: a1, used: {}}
  - if_possible: {send_status: {task: db, state: running}}
  - expect_tasks: {db: <state>}
  - acknowledge: db
---
name: an update waits for the one before it, so an offer can overtake it
tags: [M36, M38]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - send_offer: a1
  - launch: {name: w, count: 2, cpus: 1}
  - send_status: {task: w-0, state: starting}
  - send_status: {task: w-0, state: running}
  - send_status: {task: w-0, state: finished}
  - expect_events: []
  - send_status: {task: w-1, state: running}
  - expect_events: [{task: w-1}]
  - acknowledge: w-1
  - send_offer: a1
  - expect_events: [{cpus: 3}]
  - acknowledge: w-0
  - expect_events: [{task: w-0, state: running}]
  - acknowledge: w-0
  - expect_events: [{task: w-0, state: finished}]
  - acknowledge: w-0
---
name: an update that was never sent cannot be acknowledged
tags: [M37, M39]
extends: _cluster.yaml
matrix:
  update: [0, 2]
steps:
  - include: _run-db.yaml
  - acknowledge: {task: db, update: <update>}
  - expect_violation: {invariant: invalid-operation, cause: "*was never sent"}
---
name: an update is sent again after 10 s, and the gap doubles up to 10 min
tags: [M38]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
cluster: {answer_within: 1d}
cases:
  - {before: 9s, repeats: 0}
  - {before: 29s, repeats: 1}
  - {before: 629s, repeats: 5}
  - {before: 1229s, repeats: 6}
  - {before: 1829s, repeats: 7}
steps:
  - include: _run-db.yaml
  - advance: <before>
  - expect_events: <repeats>
  - advance: 1s
  - expect_events: [{task: db, state: running, needs_acknowledgement: true}]
  - acknowledge: {task: db, update: 1}
  - advance: 1h
  - expect_events: []
---
name: a repeat that crosses the acknowledgement is a race
tags: [M38]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - send_status: {task: db, state: finished}
  - repeat_status: db
  - expect_events: [{task: db, state: finished, needs_acknowledgement: true}]
  - expect_calls: {acknowledge: 1}
---
name: an acknowledgement that is stale, or names another task, is ignored
tags: [M39]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
matrix:
  task: [db, stranger]
steps:
  - include: _run-db.yaml
  - acknowledge: db
  - send_status: {task: db, state: running}
  - send_status: {task: db, state: finished}
  - acknowledge: {task: <task>, update: 1}
  - expect_events: []
  - acknowledge: db
  - expect_events: [{state: finished}]
  - acknowledge: db
---
name: an acknowledgement does not reach a disconnected agent, so the update comes again
tags: [M39]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - lose_agent: {agent: a1, gradually: true}
  - acknowledge: db
  - advance: 1m
  - expect_events: []
  - return_agent: a1
  - advance: 10s
  - expect_events: [{task: db, state: running}]
  - acknowledge: db
---
name: the master forgets a task when its end is acknowledged
tags: [M39, M42]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - acknowledge: db
  - send_status: {task: db, state: finished}
  - reconcile
  - expect_events: [{task: db, state: finished}]
  - acknowledge: db
  - reconcile
  - expect_events: []
  - reconcile: [db]
  - expect_events: [{task: db, state: unknown}]
