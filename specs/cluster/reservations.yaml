name: operations apply in order, to what the earlier ones left
tags: [M19]
extends: _cluster.yaml
steps:
  - include: _db-on-a-volume.yaml
  - expect_agent: {agent: a1, reserved: {cpus: 1, disk: 100}, used: {cpus: 1, disk: 100}, volumes: [v]}
  - send_status: {task: db, state: finished}
  - send_offer: a1
  - expect_events: [{cpus: 4, reserved: {cpus: 1, disk: 100}, volumes: [v]}]
  - accept: [destroy: [{disk: 100, volume: v}], unreserve: [{cpus: 1, disk: 100}]]
  - expect_unreserved_tasks: [db]
  - expect_agent: {agent: a1, free: {cpus: 4, mem: 4GiB, disk: 1000}, volumes: []}
---
name: a failed operation changes nothing, and the later ones are still tried
tags: [M19]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept:
      - reserve: [{mem: 1GiB}]
      - reserve: [{cpus: 1, labels: {for: db}}, {cpus: 4}]
      - launch: [{name: db, reserved: [{cpus: 1, labels: {for: db}}]}, {name: web, cpus: 4}]
  - expect_violation: {invariant: overcommit, cause: a reservation needs*}
  - expect_violation: {invariant: invalid-operation, cause: task db on a1 needs*}
  - expect_tasks: {db: error, web: staging}
  - expect_agent: {agent: a1, reserved: {mem: 1GiB}}
---
name: a reservation and its volume outlive their task
tags: [M20]
extends: _cluster.yaml
allow: [offer-hoarding, reservation-leak]
cases:
  - {first: disconnect, then: reconnect}
  - {first: {lose_agent: a1}, then: {return_agent: a1}}
  - {first: teardown, then: {subscribe: new}}
steps:
  - include: _db-on-a-volume.yaml
  - send_status: {task: db, state: failed}
  - <first>
  - <then>
  - send_offer: {agent: a1, cpus: 0}
  - expect_events: [{cpus: 1, disk: 100, reserved: {cpus: 1, disk: 100}, volumes: [v]}]
---
name: a reservation belongs to the role, so another framework's can be used
tags: [M20]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1, principal: them}]}}}
steps:
  - send_offer: a1
  - launch: {name: db, reserved: [{cpus: 1, principal: them}]}
  - expect_launched_tasks: [db]
---
name: labels and principal are part of a reservation's identity
tags: [M21]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{disk: 10, principal: me, labels: {a: x, b: y}, owner: self}]}}}
cases:
  - operation: {launch: [{name: db, reserved: [{disk: 10, principal: me, labels: {a: x}}]}]}
  - operation: {create: [{disk: 10, volume: v, principal: me, labels: {a: x, b: z}}]}
  - operation: {unreserve: [{disk: 10, labels: {a: x, b: y}}]}
steps:
  - send_offer: a1
  - accept: [<operation>, unreserve: [{disk: 10, principal: me, labels: {b: y, a: x}}]]
  - expect_violation: {invariant: invalid-operation, cause: "*needs*but what is left*"}
  - expect_agent: {agent: a1, reserved: {}}
---
name: reservations that agree in everything merge
tags: [M21]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [reserve: [{cpus: 1}], reserve: [{cpus: 2}], launch: [{name: db, reserved: [{cpus: 3}]}]]
  - expect_launched_tasks: [db]
---
name: a reservation is dynamic, for the offer's role and by the framework's principal
tags: [M22]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [<role>], principal: me}}}
cases:
  - {role: test, lot: {cpus: 1, kind: unreserved}, cause: not a plain dynamic reservation}
  - {role: test, lot: {cpus: 1, kind: static}, cause: not a plain dynamic reservation}
  - {role: test, lot: {disk: 1, volume: v}, cause: not a plain dynamic reservation}
  - {role: test, lot: {cpus: 1, role: other}, cause: the offer is for `test`}
  - {role: "*", lot: {cpus: 1}, cause: the offer is for `*`}
  - {role: test, lot: {cpus: 1, principal: them}, cause: the principal is not the framework's}
  - {role: test, lot: {cpus: 1, refines: test}, cause: not below the one that it refines}
  - {role: test, lot: {cpus: 1, refines: other}, cause: not below the one that it refines}
steps:
  - send_offer: a1
  - accept: [reserve: [<lot>]]
  - expect_violation: {invariant: invalid-operation, cause: cannot reserve*<cause>}
  - expect_events: []
  - expect_agent: {agent: a1, reserved: {}}
---
name: a refinement goes on top of a reservation, and comes off alone
tags: [M22, M23]
extends: _cluster.yaml
scheduler: {scripted: {profile: {roles: [eng/web], principal: me}}}
cluster: {agents: {a1: {reserved: [{cpus: 2, role: eng}]}}}
steps:
  - send_offer: a1
  - accept: [reserve: [{cpus: 2, refines: eng}]]
  - expect_agent: {agent: a1, reserved: {cpus: 2}}
  - send_offer: a1
  - accept:
      - unreserve: [{cpus: 2, refines: eng}]
      - launch: [{name: db, reserved: [{cpus: 2, role: eng, kind: static}]}]
  - expect_launched_tasks: [db]
---
name: a part of a reservation can be undone, but no more than there is
tags: [M23]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{cpus: 3, owner: self}]}}}
steps:
  - send_offer: a1
  - accept: [unreserve: [{cpus: 1}], unreserve: [{cpus: 3}]]
  - expect_violation: {invariant: overcommit, cause: an unreserve needs*}
  - expect_agent: {agent: a1, reserved: {cpus: 2}}
---
name: only a dynamic reservation with no volume can be undone
tags: [M23]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{cpus: 1}, {disk: 100, volume: v, owner: self}]}}}
cases:
  - {lot: {cpus: 1, kind: static}, cause: it is not dynamically reserved}
  - {lot: {cpus: 1, kind: unreserved}, cause: it is not dynamically reserved}
  - {lot: {disk: 100, volume: v}, cause: it is a volume}
  - {lot: {disk: 100}, cause: it is a volume}
steps:
  - send_offer: a1
  - accept: [unreserve: [<lot>]]
  - expect_violation: {invariant: invalid-operation, cause: cannot unreserve*<cause>}
  - expect_agent: {agent: a1, reserved: {cpus: 1, disk: 100}}
---
name: the disk beside a volume can be unreserved
tags: [M23]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [reserve: [{disk: 100}], create: [{disk: 60, volume: v}], unreserve: [{disk: 40}]]
  - expect_agent: {agent: a1, reserved: {disk: 60}, volumes: [v]}
---
name: a volume needs reserved disk, a valid id of its own and the framework's principal
tags: [M24]
extends: _cluster.yaml
scheduler: {scripted: {profile: {principal: me}}}
cluster: {agents: {a1: {reserved: [{disk: 100, volume: old, principal: me, owner: self}]}}}
cases:
  - {lots: [{disk: 10, volume: v, kind: unreserved}], cause: "*not a volume on reserved disk"}
  - {lots: [{disk: 10}], cause: "*not a volume on reserved disk"}
  - {lots: [{disk: 0, volume: v}], cause: "*not a volume on reserved disk"}
  - {lots: [{disk: 10, volume: a/b}], cause: "*not a valid volume id"}
  - {lots: [{disk: 10, volume: old}], cause: "*has a volume with that id*"}
  - {lots: [{disk: 10, volume: v}, {disk: 10, volume: v}], cause: "*has a volume with that id*"}
  - {lots: [{disk: 10, volume: v, creator: them}], cause: "*the principal is not the framework's"}
steps:
  - send_offer: a1
  - accept: [reserve: [{disk: 100}], create: <lots>]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_agent: {agent: a1, volumes: [old]}
---
name: a volume can be on static disk, and can share its id with another role's
tags: [M24]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{disk: 100}, {disk: 100, role: other, volume: v}]}}}
steps:
  - send_offer: a1
  - accept: [create: [{disk: 60, volume: v, kind: static}, {disk: 40, volume: w, kind: static}]]
  - expect_agent: {agent: a1, volumes: [v, v, w]}
---
name: a destroyed volume's disk stays reserved
tags: [M25]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{disk: 100, volume: v, owner: self}, {disk: 50, volume: w, owner: self}]}}}
steps:
  - send_offer: a1
  - accept: [destroy: [{disk: 100, volume: v}]]
  - expect_agent: {agent: a1, reserved: {disk: 150}, volumes: [w]}
---
name: only a volume that exists and is not in use can be destroyed
tags: [M25]
extends: _cluster.yaml
cases:
  - {lot: {disk: 100, volume: w}, cause: "*the agent has no such volume"}
  - {lot: {disk: 50, volume: v}, cause: "*the agent has no such volume"}
  - {lot: {disk: 100, volume: v}, cause: a destroy needs*}
steps:
  - include: _db-on-a-volume.yaml
  - send_offer: a1
  - accept: [destroy: [<lot>]]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_agent: {agent: a1, volumes: [v]}
---
name: a valid reservation can be lost, and only the next offer shows it
tags: [M26]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - hold: calls
  - accept: [reserve: [{cpus: 1}]]
  - rescind_offer: a1
  - release
  - expect_events: []
  - send_offer: a1
  - expect_events: [{reserved: {}}]
  - launch: {name: db, reserved: [{cpus: 1}]}
  - expect_violation: invalid-operation
---
name: an operation with an id has its outcome reported
tags: [M27]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [{reserve: [{cpus: 1}], id: good}, {reserve: [{cpus: 4}], id: bad}]
  - expect_violation: overcommit
  - expect_agent: {agent: a1, reserved: {cpus: 1}}
  - expect_events:
      in_order:
        - {event: operation_status, id: good, agent: a1, message: null}
        - {event: operation_status, id: bad, agent: a1, message: a reservation needs*}
---
name: a launch cannot have an id
tags: [M27]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [{launch: [{name: db, cpus: 1}], id: op}]
  - expect_violation: {invariant: invalid-operation, cause: a launch has the operation id op}
  - expect_events: [{task: db, state: error}]
---
name: an unreserve that asks too much is an overcommit, whatever volumes lie beside it
tags: [M23]
extends: _cluster.yaml
cluster:
  agents:
    a1: {reserved: [{cpus: 1, disk: 10, volume: v, owner: self}, {disk: 10, labels: {for: logs}, owner: self}]}
matrix:
  lot: [{cpus: 2}, {disk: 11, labels: {for: logs}}]
steps:
  - send_offer: a1
  - accept: [unreserve: [<lot>]]
  - expect_violation: overcommit
---
name: too much of a reservation is an overcommit, and one that was not offered is invalid
tags: [M21]
extends: _cluster.yaml
cases:
  - {again: db, invariant: overcommit}
  - {again: other, invariant: invalid-operation}
steps:
  - send_offer: a1
  - accept:
      - reserve: [{cpus: 1, labels: {for: db}}]
      - launch:
          - {name: db, reserved: [{cpus: 1, labels: {for: db}}]}
          - {name: second, reserved: [{cpus: 1, labels: {for: <again>}}]}
  - expect_violation: <invariant>
