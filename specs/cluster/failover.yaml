name: a disconnection voids offers and filters, and loses calls
tags: [M49]
extends: _cluster.yaml
matrix:
  failover: [true, false]
steps:
  - include: _run-db.yaml
  - send_offer
  - decline: {offers: [a2], refuse: 1h}
  - disconnect: {failover: <failover>}
  - expect_events: [{event: disconnected}]
  - expect_agent: {agent: a1, offered: {}}
  - if_possible: {send_offer: a1}
  - expect_agent: {agent: a1, offered: {}}
  - kill: db
  - stabilize
  - expect_events: []
  - reconnect
  - expect_events: [{event: registered, id: framework-1}]
  - stabilize
  - expect_events: [{event: offer, agent: a1}, {event: offer, agent: a2}]
  - expect_tasks: {db: running}
---
name: an agent's updates come again, and the master's do not
tags: [M49]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - send_offer: a2
  - launch: {name: web, cpus: 1}
  - disconnect: {failover: false}
  - send_status: {task: db, state: failed}
  - lose_agent: a2
  - advance: 1h
  - reconnect
  - expect_events: [{event: registered, agents: [a1]}]
  - advance: 10s
  - expect_events: [{task: db, state: failed}]
---
name: a framework that stays away past its failover timeout is removed, through no fault
tags: [M50, M54]
extends: _cluster.yaml
scheduler: {scripted: {profile: {failover_timeout: 1m}}}
cases:
  - {failover: false, away: 59s, state: running, event: {event: registered}}
  - {failover: false, away: 1m, state: killed, event: {event: error, message: Framework has been removed}}
  - {failover: true, away: 1h, state: running, event: {event: registered}}
steps:
  - include: _run-db.yaml
  - disconnect: {failover: <failover>}
  - advance: <away>
  - reconnect
  - expect_events: [<event>]
  - advance: 1h
  - expect_tasks: {db: <state>}
---
name: a subscription with no id cannot see the earlier tasks
tags: [M50]
extends: _cluster.yaml
scheduler: {scripted: {profile: {failover_timeout: 1m}}}
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 1, executor: {id: e, command: run, cpus: 1}}
  - subscribe: new
  - expect_events: [{event: registered, id: framework-2}]
  - reconcile
  - expect_events: []
  - kill: db
  - expect_events: [{state: unknown}]
  - send_status: {task: db, state: running}
  - expect_events: []
  - send_offer: a1
  - expect_events: [{cpus: 2, executors: []}]
  - launch: {name: web, id: db, cpus: 0.5, executor: {id: e, command: other, cpus: 0.5}}
  - advance: 1m
  - expect_events: []
  - expect_tasks: {db: killed, web: staging}
  - expect_agent: {agent: a1, used: {cpus: 1}}
---
name: a takeover ends offers with no rescind, and using one is a fault
tags: [M51]
extends: _cluster.yaml
matrix:
  takeover: [subscribe, restart_scheduler]
steps:
  - send_offer: a1
  - <takeover>
  - expect_events: [{event: registered, id: framework-1}]
  - accept: {offers: [offer-1], operations: [launch: [{name: db, agent: a1, cpus: 1}]]}
  - expect_violation: {invariant: offer-reuse, cause: "*after the scheduler was told*"}
  - expect_tasks: {db: dropped}
---
name: a new subscription replaces suppression
tags: [M52]
extends: _cluster.yaml
cases:
  - {before: suppress, again: restart_scheduler, suppressed: false}
  - {before: suppress, again: {restart_scheduler: {stay_suppressed: true}}, suppressed: true}
  - {before: revive, again: {subscribe: {profile: {suppressed_roles: [test]}}}, suppressed: true}
steps:
  - <before>
  - <again>
  - expect_suppressed: <suppressed>
---
name: a change to checkpointing is ignored
tags: [M52]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - restart_scheduler: {change: {profile: {checkpoint: false}}}
  - lose_agent: {agent: a1, gradually: true}
  - expect_events: []
---
name: a subscription keeps its principal, and has valid roles
tags: [M52]
extends: _cluster.yaml
cases:
  - {profile: {principal: other}, cause: Changing the framework's principal is not allowed}
  - {profile: {suppressed_roles: [web]}, cause: the suppressed role `web`*}
  - {profile: {roles: [a//b]}, cause: "*is not a valid role"}
  - {profile: {roles: [a/..]}, cause: "*is not a valid role"}
  - {profile: {roles: [a/*]}, cause: "*is not a valid role"}
  - {profile: {roles: [-a]}, cause: "*is not a valid role"}
  - {profile: {roles: [a b]}, cause: "*is not a valid role"}
steps:
  - subscribe: {profile: <profile>}
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_events: [{event: error, message: <cause>}]
  - update_framework: <profile>
  - expect_violation: invalid-operation
  - send_offer: a1
  - expect_events: [{role: test}]
---
name: an id that the master has never seen is accepted, and never given to another
tags: [M52]
extends: _cluster.yaml
steps:
  - subscribe: framework-3
  - expect_events: [{event: registered, id: framework-3}]
  - subscribe: new
  - expect_events: [{event: registered, id: framework-4}]
---
name: dropping a role rescinds its offers
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
steps:
  - send_offer: {agent: a1, role: web}
  - send_offer: {agent: a2, role: batch}
  - update_framework: {roles: [web]}
  - expect_events: [{event: rescinded, id: offer-2}]
---
name: a failover loses messages in flight, and a lost launch is silent until reconciled
tags: [M53]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - send_offer: a2
  - hold: calls
  - launch: {name: web, cpus: 1}
  - hold: events
  - send_offer: a1
  - disconnect
  - reconnect
  - release
  - expect_events: {in_order: [{event: disconnected}, {event: registered}]}
  - reconcile: [db, web]
  - expect_events: [{task: db, state: running}, {task: web, state: unknown}]
---
name: agents have 10 min to register with a new master
tags: [M53]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - disconnect
  - reconnect: {without: a1}
  - stabilize: {for: 599s}
  - expect_events: [{event: offer, agent: a2}]
  - advance: 1s
  - expect_events: [{task: db, state: unreachable}, {event: agent_lost}]
  - reconcile: [stranger]
  - expect_events: [{state: unknown}]
---
name: only a failover makes agents register again
tags: [M53]
extends: _cluster.yaml
steps:
  - disconnect
  - reconnect
  - disconnect: {failover: false}
  - if_possible: {reconnect: {without: a1}}
  - expect_agent: {agent: a1, state: up}
---
name: a teardown ends tasks, executors and offers in silence, and for good
tags: [M54]
extends: _cluster.yaml
steps:
  - send_offer
  - launch: {name: db, agent: a1, cpus: 1, executor: {id: e, command: run, cpus: 1}}
  - teardown
  - expect_events: [{event: disconnected}]
  - expect_tasks: {db: killed}
  - expect_agent: {agent: a*, used: {}, offered: {}}
  - reconcile: [db]
  - expect_events: []
  - subscribe
  - expect_violation: {invariant: invalid-operation, cause: Framework has been removed}
  - expect_events: [{event: error}]
  - restart_scheduler
  - expect_events: [{event: registered, id: framework-2}]
---
name: a teardown leaves no failover timeout to wait for
tags: [M54]
extends: _cluster.yaml
scheduler: {scripted: {profile: {failover_timeout: 7d}}}
steps:
  - teardown
  - stabilize
  - expect_time: 1m
