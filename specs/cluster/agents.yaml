name: a broken connection rescinds offers, and ends tasks that do not checkpoint
tags: [M45]
extends: _cluster.yaml
scheduler: {scripted: {profile: {checkpoint: <checkpoint>}}}
cases:
  - {checkpoint: true, state: running, events: [{event: rescinded}]}
  - checkpoint: false
    state: lost
    events: [{event: rescinded}, {task: db, state: lost, reason: agent_disconnected, source: master}]
steps:
  - include: _run-db.yaml
  - send_offer: a1
  - lose_agent: {agent: a1, gradually: true}
  - expect_events: {in_order: <events>}
  - expect_agent: {agent: a1, state: disconnected}
  - if_possible: {send_status: {task: db, state: failed}}
  - return_agent: a1
  - expect_events: []
  - advance: 1h
  - expect_events: []
  - expect_tasks: {db: <state>}
---
name: the master gives up on an agent after 75 s
tags: [M46]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - lose_agent: {agent: a1, gradually: true}
  - advance: 74s
  - expect_events: []
  - advance: 1s
  - expect_events: [{task: db, state: unreachable}, {event: agent_lost, agent: a1}]
---
name: an unreachable agent's tasks run on, and are reported when it returns
tags: [M46, M47]
extends: _cluster.yaml
scheduler: {scripted: {profile: {partition_aware: <aware>}}}
cases:
  - {aware: true, state: unreachable}
  - {aware: false, state: lost}
steps:
  - include: _run-db.yaml
  - send_status: {task: db, state: running, ready: true, healthy: false}
  - send_offer: a1
  - lose_agent: {hosting: db}
  - expect_events:
      in_order:
        - {task: db, state: <state>, reason: agent_removed, needs_acknowledgement: false}
        - {event: rescinded}
        - {event: agent_lost, agent: a1}
  - stabilize
  - expect_events: [{event: offer, agent: a2}]
  - return_agent: {hosting: db}
  - expect_events:
      in_order:
        - {task: db, state: running, ready: true, healthy: false, reason: agent_reregistered,
           needs_acknowledgement: false}
        - {event: agent_added, agent: a1}
  - stabilize
  - expect_events: [{event: offer, agent: a1, cpus: 3}]
---
name: a task whose end was told is not reported again with its agent
tags: [M46, M48]
extends: _cluster.yaml
matrix:
  loss: [lose_agent, remove_agent]
steps:
  - include: _run-db.yaml
  - drop_calls: {acknowledge: 1}
  - send_status: {task: db, state: finished}
  - <loss>: a1
  - expect_events: [{event: agent_lost}]
  - expect_tasks: {db: finished}
---
name: a replacement and the task that returns both run
tags: [M47]
extends: _cluster.yaml
steps:
  - send_offer
  - launch: {name: db, id: db.1, agent: a1, cpus: 1}
  - lose_agent: a1
  - launch: {name: db, id: db.2, agent: a2, cpus: 1}
  - return_agent: a1
  - stabilize
  - expect_tasks: {db.1: running, db.2: running}
  - kill: db.1
  - stabilize
  - expect_tasks: {db.1: killed, db: running}
---
name: an agent that is removed takes its tasks with it, and never returns
tags: [M48]
extends: _cluster.yaml
scheduler: {scripted: {profile: {partition_aware: <aware>}}}
cases:
  - {cleanly: true, aware: true, state: lost, reason: agent_removed}
  - {cleanly: false, aware: true, state: gone_by_operator, reason: agent_removed_by_operator}
  - {cleanly: false, aware: false, state: lost, reason: agent_removed_by_operator}
steps:
  - include: _run-db.yaml
  - send_offer: a1
  - remove_agent: {agent: a1, cleanly: <cleanly>}
  - expect_events: {in_order: [{task: db, state: <state>, reason: <reason>}, {event: rescinded}, {event: agent_lost}]}
  - if_possible: {return_agent: a1}
  - if_possible: {lose_agent: a1}
  - if_possible: {remove_agent: a1}
  - if_possible: {repeat_status: db}
  - expect_agent: {agent: a1, state: gone, used: {}}
---
name: an unreachable agent can be marked gone, but cannot shut down
tags: [M48]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - lose_agent: a1
  - if_possible: {remove_agent: {agent: a1, cleanly: true}}
  - expect_events: []
  - remove_agent: a1
  - expect_events: [{task: db, state: gone_by_operator}]
---
name: an agent that joins is told of and offered
extends: _cluster.yaml
steps:
  - stabilize
  - add_agent: {n: {count: 2, cpus: 8, attributes: {rack: r2}}}
  - expect_events: [{event: agent_added, agent: n-0, cpus: 8, attributes: {rack: r2}}, {agent: n-1}]
  - add_agent: {agent: big, cpus: 64, reserved: [{cpus: 4}]}
  - stabilize
  - expect_events: [{event: offer, agent: n-0}, {agent: n-1}, {agent: big, cpus: 64, reserved: {cpus: 4}}]
  - lose_agent: [n-*, big]
  - restart_scheduler
  - expect_events: [{event: registered, agents: [a1, a2]}]
---
name: the master forgets the tasks that it ends, and their updates
tags: [M45, M48]
extends: _cluster.yaml
scheduler: {scripted: {profile: {checkpoint: false, acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - lose_agent: {agent: a1, gradually: true}
  - acknowledge: db
  - return_agent: a1
  - if_possible: {repeat_status: db}
  - expect_events: []
  - reconcile
  - expect_events: []
  - advance: 1h
  - expect_events: []
---
name: an update that was under way comes again 10 s after its agent returns
tags: [M38, M47]
extends: _cluster.yaml
steps:
  - drop_calls: {acknowledge: 1}
  - include: _run-db.yaml
  - lose_agent: a1
  - advance: 1h
  - return_agent: a1
  - advance: 10s
  - expect_events: [{task: db, state: running, source: agent}]
  - repeat_status: db
  - expect_events: [{task: db, state: running}]
---
name: a task that has ended frees its resources once, whatever becomes of its agent
tags: [M36]
extends: _cluster.yaml
scheduler: {scripted: {profile: {checkpoint: false}}}
steps:
  - include: _run-db.yaml
  - drop_calls: {acknowledge: 1}
  - send_status: {task: db, state: finished}
  - lose_agent: {agent: a1, gradually: true}
  - expect_agent: {agent: a1, free: {cpus: 4, mem: 4GiB, disk: 1000}}
