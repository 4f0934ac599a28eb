name: an offer has one agent's free resources, for one role
tags: [M1]
extends: _cluster.yaml
cluster: {agents: {a1: {ports: 80-89, custom: {fpga: 2}, attributes: {rack: r1}}}}
steps:
  - send_offer: a1
  - expect_events:
      - {event: offer, id: offer-1, agent: a1, role: test, attributes: {rack: r1}, reserved: {},
         cpus: 4, mem: 4GiB, disk: 1000, ports: 80-89, custom: {fpga: 2}}
  - decline: {refuse: 0s}
  - send_offer
  - expect_events: [{id: offer-2, agent: a1}, {id: offer-3, agent: a2}]
---
name: an agent's offers are neither merged nor overlapping
tags: [M1]
extends: _cluster.yaml
steps:
  - send_offer: {agent: a1, cpus: 1, mem: 1GiB}
  - expect_events: [{cpus: 1, mem: 1GiB, disk: 0}]
  - send_offer: a1
  - expect_events: [{cpus: 3, mem: 3GiB, disk: 1000}]
  - expect_agent: {agent: a1, offered: {cpus: 4, mem: 4GiB, disk: 1000}}
  - if_possible: {send_offer: {agent: a1, force: true}}
  - expect_events: []
---
name: an agent is offered at once, and then once a second
tags: [M2]
extends: _cluster.yaml
scheduler: {scripted: {decline_for: 0s}}
steps:
  - stabilize: {for: 2999ms}
  - expect_events: {in_order: [{agent: a1}, {agent: a2}, {agent: a1}, {agent: a2}, {agent: a1}, {agent: a2}]}
  - stabilize: {for: 1ms}
  - expect_events: 2
---
name: an offer needs 0.01 cpus or 32 MiB of memory
tags: [M2]
extends: _cluster.yaml
cluster: {agents: {small: {cpus: <cpus>, mem: <mem>, disk: 1000}}}
cases:
  - {cpus: 0.009, mem: 31.999, offers: 0}
  - {cpus: 0.01, mem: 0, offers: 1}
  - {cpus: 0, mem: 32, offers: 1}
steps:
  - if_possible: {send_offer: small}
  - expect_events: <offers>
---
name: an agent with GPUs goes only to a scheduler that may use them
tags: [M2]
extends: _cluster.yaml
scheduler: {scripted: {profile: {gpus: false}}}
cluster: {agents: {a1: {gpus: 1}}}
steps:
  - send_offer
  - expect_events: [{agent: a2}]
  - update_framework: {gpus: true}
  - stabilize: {for: 1s}
  - expect_events: [{agent: a1, gpus: 1}]
---
name: a role is offered its own reservations and its ancestors'
tags: [M2]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [<role>]}}}
cluster:
  agents:
    a1: {reserved: [{cpus: 1, role: eng}, {mem: 1GiB, role: eng/web}]}
cases:
  - {role: eng, reserved: {cpus: 1}, cpus: 4, mem: 3GiB}
  - {role: eng/web, reserved: {cpus: 1, mem: 1GiB}, cpus: 4, mem: 4GiB}
  - {role: engine, reserved: {}, cpus: 3, mem: 3GiB}
steps:
  - send_offer: a1
  - expect_events: [{role: <role>, reserved: <reserved>, cpus: <cpus>, mem: <mem>}]
---
name: roles take turns
tags: [M2]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}, decline_for: 0s}}
steps:
  - remove_agent: a2
  - stabilize: {for: 2s}
  - expect_events: {in_order: [{role: web}, {role: batch}, {role: web}]}
---
name: an offer serves one call
tags: [M3]
extends: _cluster.yaml
matrix:
  first: [accept, decline]
steps:
  - send_offer: a1
  - <first>
  - accept: {offers: [offer-1], operations: [launch: [{name: db, cpus: 1}]]}
  - expect_violation: {invariant: offer-reuse, cause: offer-1 was already accepted or declined}
  - expect_events: [{task: db, state: dropped, reason: invalid_offers, source: master, needs_acknowledgement: false}]
  - expect_launched_tasks: []
---
name: an id that was never issued is no offer
tags: [M3]
extends: _cluster.yaml
matrix:
  id: [offer-0, offer-2]
steps:
  - send_offer: a1
  - accept: {offers: [<id>]}
  - expect_violation: {invariant: offer-reuse, cause: <id> was never made}
---
name: the offers of one agent are pooled
tags: [M4]
extends: _cluster.yaml
steps:
  - send_offer: {agent: a1, cpus: 2}
  - send_offer: a1
  - accept: [launch: [{name: db, cpus: 4}]]
  - expect_launched_tasks: [db]
  - expect_agent: {agent: a1, offered: {}, used: {cpus: 4}}
---
name: an accept names offers once each, of one agent and one role
tags: [M4]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [web, batch]}}}
cases:
  - {offers: [], invariant: invalid-operation, cause: "*names no offer"}
  - {offers: [offer-1, offer-1], invariant: offer-reuse, cause: "*names offer-1 twice"}
  - {offers: [offer-1, a2], invariant: invalid-operation, cause: "*different agents"}
  - {offers: [a1], invariant: invalid-operation, cause: "*different roles"}
steps:
  - send_offer: {agent: [a1, a2], cpus: 1, role: web}
  - send_offer: {agent: a1, role: batch}
  - accept: {offers: <offers>, operations: [launch: [{name: db, agent: a1, cpus: 1}]]}
  - expect_violation: {invariant: <invariant>, cause: <cause>}
  - expect_tasks: {db: dropped}
---
name: one invalid offer voids the accept, and ends the valid ones with no filter
tags: [M5]
extends: _cluster.yaml
scheduler: {scripted: {profile: {partition_aware: <aware>}}}
cases:
  - {aware: true, state: dropped}
  - {aware: false, state: lost}
steps:
  - send_offer: a1
  - accept:
      offers: [a1, offer-9]
      refuse: 1h
      operations:
        - {reserve: [{cpus: 1}], id: r}
        - launch: [{name: db, cpus: 1}]
        - malformed: {cause: a resource has no type, tasks: [odd]}
  - expect_violation: offer-reuse
  - expect_events:
      - {event: operation_status, id: r, message: "*invalid offer"}
      - {task: db, state: <state>, reason: invalid_offers}
      - {task: odd, state: <state>, reason: invalid_offers}
  - send_offer: {agent: a1, within: 0s}
  - expect_events: [{cpus: 4, reserved: {}}]
---
name: a rescinded offer's resources can be offered again
tags: [M6]
extends: _cluster.yaml
steps:
  - send_offer
  - rescind_offer: a1
  - expect_events: [{event: rescinded, id: offer-1}]
  - expect_agent: {agent: a2, offered: {cpus: {min: 4}}}
  - stabilize: {for: 1s}
  - expect_events: [{id: offer-3, agent: a1, cpus: 4}]
---
name: an accept that crosses the rescind is a race
tags: [M6]
extends: _cluster.yaml
cases:
  - {held: calls, first: {launch: {name: db, cpus: 1}}, second: {rescind_offer: a1}}
  - {held: events, first: {rescind_offer: a1}, second: {launch: {name: db, cpus: 1}}}
steps:
  - send_offer: a1
  - hold: <held>
  - <first>
  - <second>
  - release
  - expect_events: {contains: [{task: db, state: dropped, reason: invalid_offers}]}
---
name: using an offer after its rescind is a fault
tags: [M6]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - rescind_offer: a1
  - accept: {offers: [offer-1]}
  - expect_violation: {invariant: offer-reuse, cause: "*after the scheduler was told*"}
---
name: new maintenance rescinds the offers that do not carry it
tags: [M6]
extends: _cluster.yaml
steps:
  - send_offer: {agent: a1, cpus: 1}
  - send_offer: {agent: a1, cpus: 1, maintenance: {start: 1h, duration: 10m}}
  - expect_events: {in_order: [{event: rescinded, id: offer-1}, {maintenance: {start: 1h, duration: 10m}}]}
  - send_offer: {agent: a1, cpus: 1, maintenance: {start: 1h, duration: 10m}}
  - expect_events: [{event: offer}]
  - send_offer: a1
  - expect_events: [{cpus: 2, maintenance: {start: 1h}}]
---
name: a decline ends offers of any agents, and ignores those that are not out
tags: [M7]
extends: _cluster.yaml
steps:
  - send_offer
  - decline: []
  - expect_agent: {agent: a*, offered: {cpus: {min: 4}}}
  - decline: [offer-9, a1, offer-1, a2]
  - expect_agent: {agent: a*, offered: {}}
  - expect_declined_offers: [a1, a2]
  - send_offer: a1
  - rescind_offer: a1
  - decline: {offers: [offer-3], refuse: 1h}
  - send_offer: {agent: a1, within: 0s}
  - expect_events: [{cpus: 4}]
---
name: an unanswered offer stays out
tags: [M13]
extends: _cluster.yaml
steps:
  - send_offer
  - stabilize: {for: 24h}
  - expect_events: []
  - launch: {name: db, agent: a1, cpus: 4}
  - expect_launched_tasks: [db]
---
name: what a partial offer leaves is offered a second later, and no offer has more than is idle
tags: [M2]
extends: _cluster.yaml
steps:
  - if_possible: {send_offer: {agent: a1, cpus: 4.001}}
  - expect_events: []
  - send_offer: {agent: a1, cpus: 1}
  - stabilize: {for: 999ms}
  - expect_events: [{agent: a2}]
  - stabilize: {for: 1ms}
  - expect_events: [{agent: a1, cpus: 3}]
---
name: an offer is no longer in a race once its rescind is the last thing heard
tags: [M6]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - rescind_offer: a1
  - accept: {offers: [offer-1], operations: [launch: [{name: db, cpus: 1}]]}
  - expect_violation: offer-reuse
