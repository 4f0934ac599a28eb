name: the scheduler is told of agents, gets no offers, and its tasks start
extends: _without-offers.yaml
steps:
  - expect_events: [{event: registered, agents: [a1, a2]}]
  - launch: {name: db, agent: a1, cpus: 1, mem: 1GiB}
  - expect_agent: {agent: a1, used: {cpus: 1, mem: 1GiB}, free: {cpus: 3, mem: 3GiB, disk: 1000}}
  - stabilize
  - expect_events: [{task: db, state: running}]
  - kill: db
  - stabilize
  - expect_events: [{task: db, state: killed}]
  - expect_agent: {agent: a1, used: {}}
---
name: a scheduler that stops taking offers gets no more
extends: _without-offers.yaml
scheduler: {scripted: {profile: {takes_offers: true}}}
steps:
  - restart_scheduler: {change: {profile: {takes_offers: false}}}
  - stabilize
  - expect_events: []
---
name: an agent holds no more than it has
extends: _without-offers.yaml
cluster: {agents: {a1: {ports: 80-81}}}
matrix:
  task: [{name: web, agent: a1, cpus: 1.001}, {name: web, agent: a1, ports: 80}]
steps:
  - launch: {name: db, agent: a1, cpus: 3, ports: 80}
  - launch: <task>
  - expect_violation: overcommit
  - expect_events: [{task: web, state: error}]
  - send_status: {task: db, state: finished}
  - launch: <task>
  - expect_launched_tasks: [web]
---
name: an id is free once its task's end is told, acknowledged or not
extends: _without-offers.yaml
steps:
  - launch: {name: db, agent: a1, cpus: 1}
  - launch: {name: db, agent: a2, cpus: 1}
  - expect_violation: duplicate-task
  - drop_calls: {acknowledge: 1}
  - send_status: {task: db, state: failed}
  - launch: {name: db, agent: a2, cpus: 1}
  - stabilize
  - expect_events: [{task: db, agent: a2, state: running}]
---
name: a launch needs an agent that the scheduler knows to be there
extends: _without-offers.yaml
cases:
  - {before: null, agent: nowhere, cause: there is no agent nowhere}
  - {before: {lose_agent: a1}, agent: a1, cause: "*which is unreachable"}
  - {before: {remove_agent: a1}, agent: a1, cause: "*which is gone"}
steps:
  - <before>
  - launch_directly: [{name: db, agent: <agent>, cpus: 1}]
  - expect_violation: {invariant: invalid-operation, cause: <cause>}
  - expect_events: [{task: db, state: error}]
---
name: a launch that crosses its agent's loss is a race
extends: _without-offers.yaml
cases:
  - {hold: {hold: events}, gradually: false, release: release}
  - {hold: null, gradually: true, release: null}
steps:
  - <hold>
  - lose_agent: {agent: a1, gradually: <gradually>}
  - launch: {name: db, agent: a1, cpus: 1}
  - <release>
  - expect_events: {contains: [{task: db, state: dropped, reason: agent_disconnected}]}
---
name: an agent lost while the scheduler is away is left out of its registration
extends: _without-offers.yaml
steps:
  - disconnect
  - lose_agent: a1
  - add_agent: {a3: {cpus: 1}}
  - reconnect
  - expect_events: [{event: registered, agents: [a2, a3]}]
  - launch: {name: db, agent: a1, cpus: 1}
  - expect_violation: invalid-operation
---
name: a task holds its place on an agent that is lost and returns
extends: _without-offers.yaml
steps:
  - launch: {name: db, agent: a1, cpus: 4}
  - lose_agent: {hosting: db}
  - stabilize
  - expect_tasks: {db: unreachable}
  - return_agent: a1
  - stabilize
  - expect_tasks: {db: running}
  - launch: {name: web, agent: a1, cpus: 1}
  - expect_violation: overcommit
---
name: a lost launch is found by reconciliation after a restart
extends: _without-offers.yaml
steps:
  - drop_calls: {launch: 1}
  - launch: {name: w, count: 2, agent: a1, cpus: 1}
  - restart_scheduler
  - reconcile: [w-0, w-1]
  - expect_events: [{task: w-0, state: unknown}, {task: w-1, state: staging}]
---
name: a scheduler that takes offers cannot launch without one
extends: _without-offers.yaml
scheduler: {scripted: {profile: {takes_offers: true}}}
steps:
  - launch_directly: [{name: db, agent: a1, cpus: 1}]
  - expect_violation: {invariant: invalid-operation, cause: "*launched without an offer"}
  - expect_tasks: {db: error}
