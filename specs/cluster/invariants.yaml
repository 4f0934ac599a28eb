name: "offer-reuse: two accepts of one offer"
tags: [offer-reuse]
extends: _strict.yaml
steps:
  - send_offer: a1
  - launch: {name: a, cpus: 1}
  - accept: {offers: [offer-1], operations: [launch: [{name: b, cpus: 1}]]}
  - expect_violation: offer-reuse
---
name: "near miss of offer-reuse: a decline after the accept"
tags: [offer-reuse]
extends: _strict.yaml
steps:
  - send_offer: a1
  - launch: {name: a, cpus: 1}
  - decline: [offer-1]
  - expect_no_violation
---
name: "overcommit: more than the offer or a reservation has"
tags: [overcommit]
extends: _strict.yaml
cluster: {agents: {a1: {reserved: [{mem: 1GiB}]}}}
matrix:
  tasks:
    - {name: w, count: 2, cpus: 2.001}
    - {name: w, count: 2, reserved: [{mem: 1GiB, kind: static}]}
    - {name: w, custom: {fpga: 1}}
steps:
  - send_offer: a1
  - launch: <tasks>
  - expect_violation: overcommit
---
name: "near miss of overcommit: all of the offer"
tags: [overcommit]
extends: _strict.yaml
steps:
  - send_offer: a1
  - launch: {name: w, count: 2, cpus: 2, mem: 2GiB, disk: 500}
  - expect_agent: {agent: a1, free: {}}
---
name: "invalid-operation: a launch before its reservation"
tags: [invalid-operation]
extends: _strict.yaml
steps:
  - send_offer: a1
  - accept: [launch: [{name: db, reserved: [{cpus: 1}]}], reserve: [{cpus: 1}]]
  - expect_violation: invalid-operation
---
name: "near miss of invalid-operation: a launch after its reservation"
tags: [invalid-operation]
extends: _strict.yaml
steps:
  - send_offer: a1
  - accept: [reserve: [{cpus: 1}], launch: [{name: db, reserved: [{cpus: 1}]}]]
  - expect_launched_tasks: [db]
---
name: "duplicate-task: one id for two tasks"
tags: [duplicate-task]
extends: _strict.yaml
steps:
  - send_offer: a1
  - accept: [launch: [{name: a, id: x, cpus: 1}, {name: b, id: x, cpus: 1}]]
  - expect_violation: duplicate-task
  - expect_tasks: {x: staging}
---
name: "near miss of duplicate-task: one name for two tasks"
tags: [duplicate-task]
extends: _strict.yaml
steps:
  - send_offer: a1
  - accept: [launch: [{name: db, id: x, cpus: 1}, {name: db, id: y, cpus: 1}]]
  - expect_launched_tasks: 2
---
name: "foreign-resource: releasing what another framework made"
tags: [foreign-resource]
extends: _strict.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1, disk: 10, volume: v, owner: other}]}}}
cases:
  - {operation: {unreserve: [{cpus: 1}]}, done: unreserved}
  - {operation: {destroy: [{disk: 10, volume: v}]}, done: destroyed}
steps:
  - send_offer: a1
  - accept: [<operation>]
  - expect_violation: {invariant: foreign-resource, cause: "*on a1 was <done>, but another framework made it"}
---
name: "near miss of foreign-resource: releasing its own from before the spec"
tags: [foreign-resource]
extends: _strict.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1, disk: 10, volume: v, owner: self}]}}}
steps:
  - send_offer: a1
  - accept: [destroy: [{disk: 10, volume: v}], unreserve: [{cpus: 1, disk: 10}]]
  - expect_agent: {agent: a1, reserved: {}}
  - teardown
---
name: "foreign-resource: past its own share of a merged reservation"
tags: [foreign-resource]
extends: _strict.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1, owner: other}]}}}
cases:
  - {cpus: 2, verdict: expect_no_violation}
  - {cpus: 3, verdict: {expect_violation: foreign-resource}}
steps:
  - send_offer: a1
  - accept: [reserve: [{cpus: 2}], unreserve: [{cpus: <cpus>}]]
  - <verdict>
  - teardown
---
name: "offer-hoarding: an offer that is not answered in time"
tags: [offer-hoarding]
extends: _strict.yaml
cluster: {answer_within: <within>}
cases:
  - {within: null, before: 29s}
  - {within: 5m, before: 299s}
steps:
  - send_offer: a1
  - advance: <before>
  - advance: 1s
  - expect_violation: {invariant: offer-hoarding, cause: offer-1 of a1 was neither*}
---
name: "near miss of offer-hoarding: an offer that ends just in time"
tags: [offer-hoarding]
extends: _strict.yaml
matrix:
  end: [decline, accept, {rescind_offer: a1}, disconnect, restart_scheduler, teardown]
steps:
  - send_offer: a1
  - advance: 29s
  - <end>
  - advance: 1h
  - expect_no_violation
---
name: "near miss of offer-hoarding: an answer that is lost, whose offer is rescinded after 30 s"
tags: [offer-hoarding]
extends: _strict.yaml
steps:
  - send_offer: a1
  - drop_calls: {decline: 1}
  - decline
  - advance: 29s
  - expect_events: []
  - advance: 1s
  - expect_events: [{event: rescinded}]
---
name: "unacknowledged-status: an update that is not acknowledged in time"
tags: [unacknowledged-status]
extends: _strict.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - advance: 29s
  - advance: 1s
  - expect_violation: {invariant: unacknowledged-status, cause: an update of db*}
  - acknowledge: db
---
name: "near miss of unacknowledged-status: a late acknowledgement, and the master's own updates"
tags: [unacknowledged-status]
extends: _strict.yaml
scheduler: {scripted: {profile: {acknowledges: true}}}
steps:
  - include: _run-db.yaml
  - advance: 29s
  - acknowledge: db
  - reconcile
  - advance: 1h
  - expect_no_violation
---
name: "reservation-leak: a teardown that leaves a reservation or a volume"
tags: [reservation-leak]
extends: _strict.yaml
cluster: {agents: {a1: {reserved: [{disk: 10}]}}}
matrix:
  operation: [{reserve: [{cpus: 1}]}, {create: [{disk: 10, volume: v, kind: static}]}]
steps:
  - send_offer: a1
  - accept: [<operation>]
  - teardown
  - expect_violation: {invariant: reservation-leak, cause: the framework tore down holding*on a1}
---
name: "near miss of reservation-leak: a teardown that leaves only what is gone or not its own"
tags: [reservation-leak]
extends: _strict.yaml
cluster: {agents: {a2: {reserved: [{cpus: 1}, {disk: 10, volume: v}, {disk: 10, volume: w, owner: static}]}}}
steps:
  - include: _db-on-a-volume.yaml
  - remove_agent: a1
  - teardown
  - expect_no_violation
---
name: "reservation-leak: a relaunch on other resources that leaves the old ones"
tags: [reservation-leak]
extends: _strict.yaml
matrix:
  agent: [a1, a2]
steps:
  - include: _db-on-a-volume.yaml
  - send_status: {task: db, state: failed}
  - send_offer: <agent>
  - accept:
      - reserve: [{cpus: 1, labels: {try: two}}]
      - launch: [{name: db, reserved: [{cpus: 1, labels: {try: two}}]}]
  - suppress
  - stabilize: {for: 59s}
  - stabilize
  - expect_violation: {invariant: reservation-leak, cause: "db now runs on*, but a1 still has {cpus: 1, disk*"}
  - stabilize
  - expect_no_violation
---
name: "near miss of reservation-leak: a task that has ended, or runs again in place"
tags: [reservation-leak]
extends: _strict.yaml
matrix:
  relaunch: [decline, {launch: {name: db, reserved: [{cpus: 1}]}}]
steps:
  - include: _db-on-a-volume.yaml
  - send_status: {task: db, state: failed}
  - send_offer: a1
  - <relaunch>
  - suppress
  - stabilize
  - expect_no_violation
---
name: "near miss of reservation-leak: the old reservation is released, even if a like one is made"
tags: [reservation-leak]
extends: _strict.yaml
steps:
  - include: _db-on-a-volume.yaml
  - send_status: {task: db, state: failed}
  - send_offer: a1
  - accept:
      - destroy: [{disk: 100, volume: v}]
      - unreserve: [{cpus: 1, disk: 100}]
      - reserve: [{cpus: 1}]
      - launch: [{name: db, cpus: 1}]
  - suppress
  - stabilize
  - expect_no_violation
---
name: "reservation-leak: only once every task has moved off a shared reservation"
tags: [reservation-leak]
extends: _strict.yaml
steps:
  - send_offer
  - accept: {offers: [a1], operations: [reserve: [{cpus: 2}], launch: [{name: w, count: 2, reserved: [{cpus: 1}]}]]}
  - send_status: {task: w-*, state: failed}
  - launch: {name: w-0, cpus: 1}
  - suppress
  - stabilize
  - send_offer: {agent: a2, force: true}
  - launch: {name: w-1, cpus: 1}
  - stabilize
  - expect_violation: {invariant: reservation-leak, cause: "w-0, w-1 now*"}
---
name: "reservation-leak: only once the scheduler could be offered the reservation"
tags: [reservation-leak]
extends: _strict.yaml
cases:
  - {away: {lose_agent: a1}, back: {return_agent: a1}}
  - {away: disconnect, back: {restart_scheduler: {stay_suppressed: true}}}
steps:
  - include: _db-on-a-volume.yaml
  - send_status: {task: db, state: failed}
  - send_offer: a2
  - launch: {name: db, cpus: 1}
  - suppress
  - <away>
  - stabilize
  - <back>
  - stabilize
  - expect_violation: reservation-leak
---
name: "near miss of reservation-leak: disk alone, on an agent too full to be offered"
tags: [reservation-leak]
extends: _strict.yaml
steps:
  - send_offer: a1
  - accept: [reserve: [{disk: 10}], launch: [{name: db, reserved: [{disk: 10}]}, {name: big, cpus: 4, mem: 4GiB}]]
  - send_status: {task: db, state: failed}
  - send_offer: a2
  - launch: {name: db, cpus: 1}
  - suppress
  - stabilize
  - expect_no_violation
---
name: "livelock: each status brings a call that brings a status"
tags: [livelock]
extends: _strict.yaml
scheduler: {scripted: {reconcile_after: 0s}}
steps:
  - include: _run-db.yaml
  - expect_violation: {invariant: livelock, cause: the scheduler never became quiet*}
---
name: "near miss of livelock: the same with a pause"
tags: [livelock]
extends: _strict.yaml
scheduler: {scripted: {reconcile_after: 1s}}
steps:
  - include: _run-db.yaml
  - advance: 1m
  - expect_calls: {reconcile: 60}
