name: an agent that grows is offered with what it has gained
tags: [M55]
extends: _cluster.yaml
steps:
  - change_agent: {agent: a1, cpus: 6, custom: {fpga: 1}, attributes: {rack: r2}}
  - expect_events: [{event: agent_changed, agent: a1, cpus: 6, mem: 4GiB, attributes: {rack: r2}}]
  - send_offer: a1
  - expect_events: [{event: offer, cpus: 6, mem: 4GiB, custom: {fpga: 1}, attributes: {rack: r2}}]
---
name: an agent that shrinks keeps its tasks, and loses the rest as they end
tags: [M55]
extends: _cluster.yaml
steps:
  - send_offer: a1
  - launch: {name: db, agent: a1, cpus: 3}
  - send_offer: a1
  - change_agent: {hosting: db, cpus: 2}
  - expect_events: {in_order: [{event: rescinded}, {event: agent_changed}]}
  - expect_agent: {hosting: db, used: {cpus: 3}, free: {mem: 4GiB, disk: 1000}}
  - send_status: {task: db, state: finished}
  - expect_agent: {agent: a1, free: {cpus: 2, mem: 4GiB, disk: 1000}}
---
name: a launch that crosses a shrinking is a race, and a later one a fault
tags: [M55]
extends: _without-offers.yaml
steps:
  - hold: calls
  - launch_directly: [{name: early, agent: a1, cpus: 3}]
  - change_agent: {agent: a1, cpus: 2}
  - release
  - expect_tasks: {early: dropped}
  - launch_directly: [{name: late, agent: a1, cpus: 3}]
  - expect_violation: overcommit
---
name: a size is exact to the byte
tags: [M14]
extends: _without-offers.yaml
cluster: {agents: {a1: {mem: 16393220Ki}}}
steps:
  - launch_directly: [{name: first, agent: a1, mem: 1000000000B}]
  - expect_agent: {agent: a1, used: {mem: 1000000000B}}
  - launch_directly: [{name: rest, agent: a1, mem: 15786657280B}]
  - expect_agent: {agent: a1, free: {cpus: 4, disk: 1000}}
  - launch_directly: [{name: more, agent: a1, mem: 1B}]
  - expect_violation: overcommit
