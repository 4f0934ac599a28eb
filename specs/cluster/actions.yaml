name: advance moves the clock and nothing else
extends: _without-offers.yaml
steps:
  - launch: {name: db, agent: a1, cpus: 1}
  - advance: 1h 30m
  - expect_time: 90m
  - expect_tasks: {db: staging}
---
name: stabilize starts tasks, makes them ready, and waits until nothing has changed for a while
extends: _without-offers.yaml
cases:
  - {quiet: null, time: 1m}
  - {quiet: 5s, time: 5s}
steps:
  - launch: {name: db, agent: a1, cpus: 1, readiness_check: true}
  - stabilize: {quiet: <quiet>}
  - expect_events: {in_order: [{state: running, ready: false}, {state: running, ready: true}]}
  - expect_time: <time>
---
name: stabilize outlasts the master's timeouts
extends: _without-offers.yaml
steps:
  - lose_agent: {agent: a1, gradually: true}
  - stabilize: {within: 135s}
  - expect_agent: {agent: a1, state: unreachable}
  - expect_time: 135s
---
name: stabilize does not wait for an update's repeats to end
extends: _without-offers.yaml
steps:
  - launch: {name: db, agent: a1, cpus: 1}
  - drop_calls: {acknowledge: 1000}
  - stabilize
  - expect_events: 3
  - expect_time: 1m
---
name: finish_after counts from a task's start, by the last pattern that matches
extends: _without-offers.yaml
steps:
  - launch: {name: job-early, agent: a1, cpus: 1}
  - stabilize: {for: 1m}
  - finish_after: {job-*: 10m, job-long: 20m}
  - launch: {name: job-long, agent: a1, cpus: 1}
  - launch: {name: db, agent: a1, cpus: 1}
  - stabilize: {for: 539s}
  - expect_tasks: {job-*: running}
  - send_status: {task: job-early, state: running}
  - stabilize: {for: 1s}
  - expect_events: [{task: job-early, state: finished}]
  - stabilize: {for: 11m}
  - expect_events: [{task: job-long, state: finished}]
---
name: send_status takes a list, a pattern for active tasks, or an id
extends: _without-offers.yaml
steps:
  - launch: {name: w, id: id, count: 3, agent: a1, cpus: 1}
  - send_status: {id: id-0, state: failed}
  - send_status: {task: w-*, state: starting}
  - expect_events: [{task: w-1}, {task: w-2}]
  - send_status: {task: [w-1, w-2], state: TASK_RUNNING}
  - expect_tasks: {w-0: failed, w-1: running, w-2: running}
---
name: a forced status that is impossible changes nothing
extends: _without-offers.yaml
steps:
  - launch: {name: db, agent: a1, cpus: 1}
  - send_status: {task: db, state: finished}
  - send_status: {task: db, state: running, force: true}
  - expect_events: [{task: db, agent: a1, state: running, needs_acknowledgement: false}]
  - expect_tasks: {db: finished}
---
name: a forced status makes a stray task that can be killed, if it is active
extends: _without-offers.yaml
steps:
  - send_status: {task: ended, state: failed, force: true}
  - expect_events: [{task: ended, agent: a1, state: failed}]
  - send_status: {task: stray, state: running, force: true, agent: a2}
  - reconcile
  - expect_events: [{task: stray, agent: a2, state: running}]
  - kill: stray
  - stabilize
  - expect_tasks: {stray: killed}
---
name: drop_calls loses so many calls of a kind, until it is set to 0
extends: _without-offers.yaml
steps:
  - drop_calls: {kill: 1, reconcile: 5}
  - kill: stranger
  - expect_events: []
  - kill: stranger
  - expect_events: 1
  - drop_calls: {reconcile: 0}
  - reconcile: [stranger]
  - expect_events: 1
---
name: drop_calls for an operation loses the accept that has it
extends: _without-offers.yaml
scheduler: {scripted: {profile: {takes_offers: true}}}
steps:
  - drop_calls: {reserve: 1}
  - send_offer
  - launch: {name: web, agent: a2, cpus: 1}
  - expect_launched_tasks: [web]
  - accept: [reserve: [{cpus: 1}], launch: [{name: db, cpus: 1}]]
  - expect_launched_tasks: []
  - accept: {offers: [offer-1]}
  - advance: 1m
  - expect_events: []
---
name: calls and events are held and released each by themselves
extends: _without-offers.yaml
steps:
  - hold: calls
  - hold: events
  - launch: {name: db, agent: a1, cpus: 1}
  - reconcile
  - expect_agent: {agent: a1, used: {}}
  - release: calls
  - expect_launched_tasks: [db]
  - expect_events: []
  - release: events
  - expect_events: [{task: db, state: staging}]
---
name: an armed crash comes just after its call, and loses the later ones
extends: _without-offers.yaml
matrix:
  point: [launch, any]
steps:
  - restart_scheduler: {crash_after: <point>}
  - expect_events: []
  - launch: {name: w, count: 2, agent: a1, cpus: 1}
  - expect_launched_tasks: [w-0]
  - expect_events: [{event: registered}]
  - launch: {name: w-1, agent: a1, cpus: 1}
  - expect_events: []
---
name: an armed crash waits for its kind of call, and can be disarmed
extends: _without-offers.yaml
steps:
  - restart_scheduler: {crash_after: kill}
  - reconcile
  - expect_events: []
  - restart_scheduler: {crash_after: never}
  - kill: stranger
  - expect_events: [{state: unknown}]
---
name: a restart takes a whole configuration, a file or a change
extends: _without-offers.yaml
scheduler: {scripted: {decline_for: 1h}}
cases:
  - {restart: {config: {profile: {roles: [web]}}}, role: web, declines: 0}
  - {restart: {from: _declining.json}, role: batch, declines: 1}
  - {restart: {change: {profile: {takes_offers: true}}}, role: test, declines: 1}
allow: [offer-hoarding]
steps:
  - restart_scheduler: <restart>
  - send_offer: a1
  - expect_events: [{role: <role>}]
  - expect_calls: {decline: <declines>}
---
name: send_offer takes a pattern or a task's host, and bare, skips agents that are full or lost
extends: _without-offers.yaml
scheduler: {scripted: {profile: {takes_offers: true}}}
cluster: {agents: {a3: {cpus: 1}}}
steps:
  - send_offer: a*
  - launch: {name: full, agent: a3, cpus: 1}
  - launch: {name: db, agent: a1, cpus: 1}
  - lose_agent: a2
  - send_offer: {hosting: db}
  - expect_events: [{agent: a1, cpus: 3}]
  - rescind_offer: {hosting: db}
  - send_offer
  - expect_events: [{agent: a1}]
  - decline
---
name: send_offer waits for each agent's filter
extends: _without-offers.yaml
scheduler: {scripted: {profile: {takes_offers: true}}}
steps:
  - send_offer
  - decline: {offers: [a1], refuse: 20s}
  - decline: {offers: [a2], refuse: 10s}
  - if_possible: {send_offer: {agent: a2, within: 9s}}
  - expect_time: 0s
  - send_offer: [a1, a2]
  - expect_events: {in_order: [{agent: a2}, {agent: a1}]}
  - expect_time: 20s
  - decline
---
name: a task is not ready or timed until it runs, and an ended one is neither ready nor healthy
extends: _without-offers.yaml
steps:
  - finish_after: {db: 1m}
  - launch: {name: db, agent: a1, cpus: 1, readiness_check: true}
  - send_status: {task: db, state: starting}
  - expect_events: [{ready: null}]
  - advance: 10m
  - send_status: {task: db, state: running, ready: true, healthy: true}
  - stabilize: {for: 59s}
  - expect_events: []
  - stabilize
  - expect_events: [{state: finished, ready: null, healthy: null}]
  - expect_time: 12m
