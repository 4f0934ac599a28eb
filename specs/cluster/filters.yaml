name: what an accept leaves is declined under its filter
tags: [M8]
extends: _cluster.yaml
cases:
  - {operations: [], cpus: 4}
  - {operations: [launch: [{name: db, cpus: 1}]], cpus: 3}
  - {operations: [reserve: [{cpus: 1}], launch: [{name: db, reserved: [{cpus: 1}]}]], cpus: 3}
steps:
  - send_offer: a1
  - accept: {operations: <operations>, refuse: 20s}
  - send_offer: a1
  - expect_time: 20s
  - expect_events: [{cpus: <cpus>}]
---
name: a new reservation comes back unfiltered, and the rest stays filtered
tags: [M8]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: {operations: [reserve: [{cpus: 1}]], refuse: 20s}
  - send_offer: {agent: a1, within: 0s}
  - expect_events: [{cpus: 4, reserved: {cpus: 1}}]
  - launch: {name: db, reserved: [{cpus: 1}]}
  - send_offer: a1
  - expect_time: 20s
---
name: what was unreserved comes back unfiltered
tags: [M8]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1, owner: self}]}}}
steps:
  - send_offer: a1
  - accept: {operations: [unreserve: [{cpus: 1}]], refuse: 1h}
  - send_offer: {agent: a1, within: 0s}
  - expect_events: [{cpus: 4, reserved: {}}]
---
name: a filter lasts 5 s by default, at least 1 s and at most 365 days
tags: [M9]
extends: _cluster.yaml
cases:
  - {refuse: null, lasts: 5s}
  - {refuse: 0s, lasts: 0s}
  - {refuse: 1ms, lasts: 1s}
  - {refuse: 90s, lasts: 90s}
  - {refuse: 900d, lasts: 365d}
steps:
  - send_offer: a1
  - decline: {refuse: <refuse>}
  - send_offer: {agent: a1, within: 365d}
  - expect_time: <lasts>
---
name: the master offers by itself when the filter ends
tags: [M9]
extends: _cluster.yaml
scheduler: {scripted: {decline_for: 20s}}
steps:
  - stabilize: {for: 19s}
  - expect_events: 2
  - stabilize: {for: 1s}
  - expect_events: 2
---
name: a filter blocks only a subset, on its agent and for its role
tags: [M10]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
cases:
  - {offer: {agent: a1, role: web, cpus: 1}, offers: 0}
  - {offer: {agent: a1, role: web, cpus: 2}, offers: 0}
  - {offer: {agent: a1, role: web, cpus: 2.001}, offers: 1}
  - {offer: {agent: a2, role: web, cpus: 2}, offers: 1}
  - {offer: {agent: a1, role: batch, cpus: 2}, offers: 1}
  - {offer: {agent: a1, role: web, cpus: 2, force: true}, offers: 1}
steps:
  - send_offer: {agent: a1, role: web, cpus: 2}
  - decline
  - if_possible: {send_offer: <offer>}
  - expect_events: <offers>
---
name: a finished task's share brings the whole agent back
tags: [M10]
extends: _cluster.yaml
steps:
  - include: _run-db.yaml
  - send_offer
  - decline: {refuse: 1h}
  - stabilize: {for: 1m}
  - expect_events: []
  - send_status: {task: db, state: finished}
  - stabilize: {for: 1s}
  - expect_events: [{agent: a1, cpus: 4}]
---
name: a later filter does not replace one that is longer, wider or for another role
tags: [M10]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
cases:
  - {cpus: 2, role: web, refuse: 10s}
  - {cpus: 1, role: web, refuse: 1h}
  - {cpus: 2, role: batch, refuse: 1h}
steps:
  - send_offer: {agent: a1, cpus: 2, role: web}
  - decline: {refuse: 40s}
  - send_offer: {agent: a1, cpus: <cpus>, role: <role>, force: true}
  - decline: {refuse: <refuse>}
  - send_offer: {agent: a1, cpus: 2, role: web}
  - expect_time: 40s
---
name: of several roles, the one whose filter ends first is offered
tags: [M10]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
cases:
  - {web: 10s, batch: 20s, first: web}
  - {web: 20s, batch: 10s, first: batch}
steps:
  - send_offer: {agent: a1, role: web}
  - decline: {refuse: <web>}
  - send_offer: {agent: a1, role: batch}
  - decline: {refuse: <batch>}
  - send_offer: a1
  - expect_events: [{role: <first>}]
  - expect_time: 10s
---
name: suppression stops new offers for good, and leaves outstanding ones valid
tags: [M11]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - suppress
  - expect_suppressed: true
  - launch: {name: db, cpus: 1}
  - expect_launched_tasks: [db]
  - stabilize: {for: 100d}
  - expect_events: [{task: db, state: running}]
  - if_possible: {send_offer: a2}
  - expect_events: []
---
name: an offer that crosses the suppression is a race
tags: [M11]
extends: _cluster.yaml
steps:
  - hold: calls
  - suppress
  - send_offer: a1
  - release
  - launch: {name: db, cpus: 1}
  - expect_launched_tasks: [db]
  - send_offer: {agent: a2, force: true}
  - expect_events: [{agent: a2}]
---
name: each role is suppressed and revived by itself
tags: [M11, M12]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
steps:
  - remove_agent: a2
  - suppress: [web]
  - expect_suppressed: false
  - stabilize: {for: 1s}
  - expect_events: [{role: batch}]
  - suppress: [batch]
  - expect_suppressed: true
  - decline: {refuse: 0s}
  - revive: [web]
  - stabilize: {for: 1s}
  - expect_events: [{role: web}]
  - decline: {refuse: 1h}
  - stabilize: {for: 1m}
  - expect_events: []
  - revive: [batch]
  - stabilize: {for: 1s}
  - expect_events: [{role: batch}]
  - decline: {refuse: 1h}
  - revive: [batch]
  - stabilize: {for: 1s}
  - expect_events: [{role: batch}]
---
name: a revived role gets an agent that has nothing for the others
tags: [M12]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch], suppressed_roles: [web]}}}
cluster: {agents: {a1: {reserved: [{cpus: 4, mem: 4GiB, role: web}]}}}
steps:
  - stabilize: {for: 1m}
  - expect_events: [{agent: a2, role: batch}]
  - revive
  - stabilize: {for: 0s}
  - expect_events: [{agent: a1, role: web}]
---
name: a role that the framework does not have drops the whole call
tags: [M11, M12]
extends: _cluster.yaml
cases:
  - {before: revive, call: suppress, suppressed: false}
  - {before: suppress, call: revive, suppressed: true}
steps:
  - <before>
  - <call>: [test, stranger]
  - expect_violation: {invariant: invalid-operation, cause: "*the role `stranger`"}
  - expect_suppressed: <suppressed>
---
name: a revive lifts suppression and clears filters
tags: [M12]
extends: _cluster.yaml
steps:
  - send_offer
  - decline: {refuse: 1h}
  - stabilize: {for: 1m}
  - suppress
  - revive
  - expect_suppressed: false
  - stabilize: {for: 0s}
  - expect_events: [{agent: a1}, {agent: a2}]
---
name: a revive leaves other roles' filters for a later one
tags: [M12]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
steps:
  - send_offer: {agent: a1, role: web}
  - decline: {refuse: 1h}
  - revive: [batch]
  - if_possible: {send_offer: {agent: a1, role: web}}
  - expect_events: []
  - revive: [web]
  - send_offer: {agent: a1, role: web, within: 0s}
  - expect_events: 1
---
name: agents that were never offered during a suppression come after the revive
tags: [M12]
extends: _cluster.yaml
steps:
  - suppress
  - stabilize
  - revive
  - stabilize: {for: 0s}
  - expect_events: [{agent: a1}, {agent: a2}]
