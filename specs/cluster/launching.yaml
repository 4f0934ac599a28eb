name: a task that does not fit fails alone
tags: [M28]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [launch: [{name: a, cpus: 2}, {name: b, cpus: 3}, {name: c, cpus: 2, env: {K: v}}]]
  - expect_violation: {invariant: overcommit, cause: "task b on a1 needs {cpus: 3}, but what is left is {cpus: 2,*"}
  - expect_events:
      - {task: b, agent: a1, state: error, reason: task_invalid, source: master, needs_acknowledgement: false,
         message: task b on a1 needs*}
  - expect_launched_tasks: {a: {agent: a1}, c: {env: {K: v}}}
  - reconcile
  - expect_events: [{task: a}, {task: c}]
---
name: a task id must be valid
tags: [M29]
extends: _cluster.yaml
matrix:
  id: ["", ., .., a/b, 'a\b', "a\tb"]
steps:
  - send_offer: a1
  - launch: {name: db, id: <id>, cpus: 1}
  - expect_violation: {invariant: invalid-operation, cause: "*is not a valid task id"}
  - expect_tasks: {db: error}
---
name: a task id has at most 255 bytes
tags: [M29]
extends: _cluster.yaml
matrix:
  fifth: [xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]
steps:
  - send_offer: a1
  - accept:
      - launch: [{name: fits, id: <fifth><fifth><fifth><fifth><fifth>, cpus: 1}]
      - launch: [{name: long, id: <fifth><fifth><fifth><fifth><fifth>x, cpus: 1}]
  - expect_violation: {invariant: invalid-operation, cause: "*is not a valid task id"}
  - expect_tasks: {fits: staging, long: error}
---
name: a live task's id is refused, and that task goes on
tags: [M30]
extends: _cluster.yaml
cases:
  - {meanwhile: {advance: 1s}, state: running}
  - {meanwhile: {lose_agent: a1}, state: unreachable}
steps:
  - include: _run-db.yaml
  - <meanwhile>
  - send_offer: a2
  - launch: {name: db, cpus: 1}
  - expect_violation: {invariant: duplicate-task, cause: the id db is that of a task which is <state>}
  - expect_events: [{id: db, state: error}]
  - expect_tasks: {db: {state: <state>, agent: a1}}
---
name: an id is taken until its task's end is acknowledged
tags: [M30]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - send_status: {task: db, state: failed}
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - expect_violation: {invariant: duplicate-task, cause: "*has not been told of"}
  - acknowledge: db
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - expect_violation: {invariant: duplicate-task, cause: "*before the end of its last task was acknowledged"}
  - acknowledge: db
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - expect_launched_tasks: [db]
---
name: reusing an id after an acknowledgement that was lost is a race
tags: [M30]
extends: _cluster.yaml
cases:
  - {before: {drop_calls: {acknowledge: 1}}, during: null, after: null}
  - {before: {hold: calls}, during: {lose_agent: {agent: a1, gradually: true}}, after: release}
steps:
  - include: _run-db.yaml
  - <before>
  - send_status: {task: db, state: failed}
  - <during>
  - <after>
  - send_offer: a2
  - launch: {name: db, cpus: 1}
  - expect_events: [{id: db, state: error, message: "*was acknowledged"}]
---
name: a task needs its offer's agent, some resources, and a command or an executor
tags: [M31]
extends: _cluster.yaml
cases:
  - {task: {name: db, cpus: 1, agent: a2}, cause: "names agent a2, but its offer is of a1"}
  - {task: {name: db}, cause: uses no resources}
  - {task: {name: db, cpus: 1, has_command: false}, cause: does not have exactly one*}
  - {task: {name: db, cpus: 1, has_command: true, executor: {id: e, command: run}}, cause: does not have exactly one*}
steps:
  - send_offer: a1
  - accept: [launch: [<task>]]
  - expect_violation: {invariant: invalid-operation, cause: task db <cause>}
  - expect_tasks: {db: error}
  - expect_agent: {agent: a*, used: {}}
---
name: reusing an id is a race only while that acknowledgement is in doubt
tags: [M30]
extends: _cluster.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
cases:
  - {before: null, after: restart_scheduler, verdict: expect_no_violation}
  - {before: restart_scheduler, after: null, verdict: {expect_violation: duplicate-task}}
steps:
  - include: _run-db.yaml
  - <before>
  - acknowledge: {task: db, update: 1}
  - send_status: {task: db, state: failed}
  - <after>
  - send_offer: a1
  - launch: {name: db, cpus: 1}
  - <verdict>
  - expect_events: [{state: error}]
  - acknowledge: {task: db, update: 2}
