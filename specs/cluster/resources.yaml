name: amounts add exactly
tags: [M14]
extends: _cluster.yaml
cluster: {agents: {a1: {cpus: 0.3}}}
steps:
  - send_offer: a1
  - accept: [launch: [{name: a, cpus: 0.1}, {name: b, cpus: 0.2}, {name: c, cpus: 0.001}]]
  - expect_violation: overcommit
  - expect_tasks: {a: staging, b: staging, c: error}
---
name: zero counts as absent
tags: [M14]
extends: _cluster.yaml
strict: true
steps:
  - send_offer: a1
  - accept: [reserve: [{cpus: 0}], unreserve: [{cpus: 0}]]
  - expect_events: []
---
name: a task takes whole GPUs
tags: [M14]
extends: _cluster.yaml
cluster: {agents: {a1: {gpus: 4}}}
steps:
  - send_offer: a1
  - accept: [launch: [{name: part, gpus: 1.5}, {name: whole, gpus: 2}]]
  - expect_violation: {invariant: invalid-operation, cause: "*part of a GPU"}
  - expect_tasks: {part: error, whole: staging}
---
name: an amount too large to add is only too large to fit
tags: [M14]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: db, cpus: 9000000000000000, reserved: [{cpus: 9000000000000000}]}
  - expect_violation: overcommit
  - expect_tasks: {db: error}
---
name: port ranges split and merge
tags: [M15]
extends: _cluster.yaml
cluster: {agents: {a1: {ports: 80-89}}}
steps:
  - send_offer: a1
  - accept: [launch: [{name: web, ports: 83-84}, {name: clash, ports: 84-85}, {name: outside, ports: 90}]]
  - expect_violation: overcommit
  - expect_launched_tasks: [web]
  - expect_agent: {agent: a1, free: {cpus: 4, mem: 4GiB, disk: 1000, ports: [80-82, 85-89]}}
  - send_status: {task: web, state: finished}
  - send_offer: a1
  - expect_events: [{ports: 80-89}]
---
name: an invalid resource spoils every task of its launch, and no other
tags: [M16]
extends: _cluster.yaml
cases:
  - {bad: {name: bad, cpus: 1, mem: -1}, cause: "*negative amount"}
  - {bad: {name: bad, reserved: [{cpus: 1, disk: 1, volume: v}]}, cause: "*is not just disk"}
  - {bad: {name: bad, reserved: [{ports: 80, disk: 1, volume: v}]}, cause: "*is not just disk"}
steps:
  - send_offer: a1
  - accept:
      - launch: [{name: beside, cpus: 1}, <bad>]
      - launch: [{name: later, cpus: 1}]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_tasks: {beside: error, bad: error, later: staging}
---
name: an invalid resource drops its operation
tags: [M16]
extends: _cluster.yaml
matrix:
  operation: [reserve, unreserve, create]
steps:
  - send_offer: a1
  - accept: [<operation>: [{disk: -1}]]
  - expect_violation: {invariant: invalid-operation, cause: "*negative amount"}
  - expect_events: []
  - expect_agent: {agent: a1, reserved: {}}
---
name: an operation that is malformed on the wire fails its tasks
tags: [M16]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - accept: [malformed: {cause: a resource has no type, tasks: [db]}]
  - expect_violation: {invariant: invalid-operation, cause: a resource has no type}
  - expect_events: [{task: db, agent: a1, state: error, reason: task_invalid, message: a resource has no type}]
---
name: reserved and unreserved do not stand in for each other
tags: [M17]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{cpus: 3}]}}}
cases:
  - {unreserved: 2, reserved: 0}
  - {unreserved: 0, reserved: 4}
steps:
  - send_offer: a1
  - launch: {name: db, cpus: <unreserved>, reserved: [{cpus: <reserved>, kind: static}]}
  - expect_violation: overcommit
  - send_offer: a1
  - launch: {name: db, cpus: 1, reserved: [{cpus: 3, kind: static}]}
  - expect_tasks: {db: {state: staging, cpus: 4, reserved: {cpus: 3}}}
---
name: a volume is taken whole, and once
tags: [M18]
extends: _cluster.yaml
cluster: {agents: {a1: {reserved: [{disk: 100, volume: v, owner: self}]}}}
cases:
  - {first: 50, second: 100, launched: b}
  - {first: 100, second: 100, launched: a}
steps:
  - send_offer: a1
  - accept:
      - launch: [{name: a, reserved: [{disk: <first>, volume: v}]}, {name: b, reserved: [{disk: <second>, volume: v}]}]
  - expect_violation: {invariant: invalid-operation, cause: "*needs*as volume v*"}
  - expect_launched_tasks: [<launched>]
