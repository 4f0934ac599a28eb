name: a step follows its task from state to state
extends: _service.yaml
scheduler: {service: {pods: {hello: {tasks: {server: {goal: <goal>, readiness_check: true}}}}}}
cases:
  - {goal: running, state: starting, ready: null, step: starting}
  - {goal: running, state: running, ready: null, step: started}
  - {goal: running, state: running, ready: true, step: complete}
  - {goal: running, state: finished, ready: null, step: pending}
  - {goal: running, state: failed, ready: null, step: pending}
  - {goal: once, state: running, ready: true, step: started}
  - {goal: once, state: finished, ready: null, step: complete}
  - {goal: once, state: failed, ready: null, step: pending}
  - {goal: finish, state: finished, ready: null, step: complete}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: <state>, ready: <ready>}
  - expect_plan: {plan: deploy, status: <step>, statuses: [<step>]}
---
name: an unknown state leaves a step as it is, and the scheduler asks again
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - expect_plan: {plan: deploy, statuses: [starting]}
  - advance: 30s
  - expect_reconciled: [hello-0-server]
---
name: a serial plan takes one phase at a time, and a parallel one takes all
extends: _two-pods.yaml
scheduler: {service: {plans: {deploy: {strategy: <strategy>, phases: {one: {pod: hello}, two: {pod: world}}}}}}
cases:
  - {strategy: serial, launched: [hello-0-server], two: pending}
  - {strategy: parallel, launched: [hello-0-server, world-0-server], two: starting}
steps:
  - send_offer: [a1, a2, a3]
  - expect_launched_tasks: <launched>
  - expect_plan: {plan: deploy, status: starting}
  - expect_plan: {plan: deploy, phase: two, status: <two>}
  - send_status: {task: hello-0-server, state: running}
  - expect_plan: {plan: deploy, status: in_progress}
  - stabilize
  - expect_plan: {plan: deploy, status: complete}
---
name: a parallel plan or phase is as far as its slowest part
extends: _two-pods.yaml
scheduler:
  service: {plans: {deploy: {strategy: parallel, phases: {one: {pod: hello, strategy: parallel}, two: {pod: world}}}}}
cases:
  - {fails: hello-1-server, one: pending}
  - {fails: world-0-server, one: starting}
steps:
  - send_offer: [a1, a2, a3]
  - send_status: {task: <fails>, state: failed}
  - expect_plan: {plan: deploy, phase: one, status: <one>}
  - expect_plan: {plan: deploy, status: pending}
---
name: an offer serves one step, and the earlier step goes first
extends: _two-pods.yaml
scheduler: {service: {plans: {deploy: {strategy: parallel, phases: {one: {pod: world}, two: {pod: hello}}}}}}
steps:
  - send_offer: a1
  - expect_launched_tasks: [world-0-server]
  - expect_plan: {plan: deploy, status: in_progress, statuses: {in_order: [starting, prepared, pending]}}
---
name: a task that fails in its deploy step is launched again by that step, not by recovery
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: [a2, a1]
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
  - expect_plan: {plan: deploy, statuses: [starting]}
  - expect_plan: {plan: recovery, phases: []}
---
name: a step of two tasks starts over with both if one fails
extends: _two-tasks.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_status: {task: hello-0-helper, state: failed}
  - send_offer: a1
  - expect_killed_tasks: [hello-0-server]
  - expect_launched_tasks: []
  - stabilize
  - expect_launched_tasks: [hello-0-server, hello-0-helper]
  - expect_plans: {incomplete: []}
---
name: a plan waits for `start_plan`, and starting it twice runs it once
extends: _backup.yaml
steps:
  - stabilize
  - expect_plans: {all: [deploy, recovery, backup], incomplete: [backup]}
  - expect_pod: {pod: hello-0, states: {server: running, backup: null}}
  - start_plan: backup
  - stabilize
  - expect_launched_tasks: {hello-0-backup: {agent: {hosting: hello-0-server}}}
  - start_plan: backup
  - stabilize
  - expect_calls: {kill: 0, launch: 0}
  - expect_plan: {plan: backup, status: started}
---
name: a plan that is run again goes through all its phases in order
extends: _two-pods.yaml
steps:
  - stabilize
  - start_plan: deploy
  - advance: 5s
  - expect_killed_tasks: [hello-0-server]
  - expect_calls: {revive: 1}
  - stabilize
  - expect_launched_tasks: [hello-0-server, hello-1-server, world-0-server]
  - expect_plans: {incomplete: []}
  - expect_suppressed: true
---
name: a plan waits for a task that an earlier plan is at work on
extends: _service.yaml
scheduler:
  service:
    pods: {hello: {tasks: {server: {readiness_check: true}}}}
    plans: {roll: {phases: {hello: {pod: hello}}}}
steps:
  - start_plan: roll
  - send_offer: [a1, a2]
  - expect_plan: {plan: deploy, statuses: [starting]}
  - send_status: {task: hello-0-server, state: running, ready: false}
  - advance: 10s
  - expect_plan: {plan: roll, statuses: [pending]}
  - expect_killed_tasks: []
  - send_status: {task: hello-0-server, state: running, ready: true}
  - advance: 5s
  - expect_killed_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_plan: {plan: roll, statuses: [starting]}
  - expect_plan: {plan: recovery, phases: []}
---
name: a task that finishes once is followed by the next group, on the same reservations
extends: _service.yaml
scheduler:
  service:
    pods: {hello: {tasks: {init: {cpus: 0.5, mem: 64MiB, goal: once}}}}
    plans: {deploy: {phases: {hello: {pod: hello, steps: [[init], [server]]}}}}
steps:
  - finish_after: {hello-0-init: 1m}
  - stabilize: {for: 30s}
  - expect_launched_tasks: [hello-0-init]
  - stabilize: {for: 5m}
  - expect_launched_tasks: {hello-0-server: {agent: {hosting: hello-0-init}}}
  - expect_calls: {reserve: 0}
  - send_status: {task: hello-0-server, state: failed}
  - stabilize
  - expect_launched_tasks: [hello-0-server]
---
name: a task that has not met its goal is run again by a later scheduler
extends: _service.yaml
scheduler: {service: {pods: {hello: {tasks: {server: {goal: <goal>}}}}}}
cases:
  - {goal: running, state: failed, step: pending}
  - {goal: once, state: failed, step: pending}
  - {goal: finish, state: failed, step: pending}
  - {goal: finish, state: finished, step: complete}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: <state>}
  - restart_scheduler
  - expect_plan: {plan: deploy, statuses: [<step>]}
---
name: a request about a plan or a pod that cannot be served is refused
extends: _service.yaml
cases:
  - {code: unknown-plan, request: {start_plan: backup}}
  - {code: bad-plan, request: {start_plan: recovery}}
  - {code: unknown-pod, request: {restart_pod: world-0}}
  - {code: not-launched, request: {restart_pod: hello-0}}
steps:
  - <request>
  - expect_refused: <code>
---
name: a later scheduler takes a step as complete only if all its tasks run
extends: _two-tasks.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - restart_scheduler
  - expect_plan: {plan: deploy, statuses: [pending]}
---
name: a step kills in each cycle until its task has ended
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - send_offer: a1
  - expect_killed_tasks: [hello-0-server]
  - send_offer: a2
  - expect_killed_tasks: [hello-0-server]
  - expect_launched_tasks: []
