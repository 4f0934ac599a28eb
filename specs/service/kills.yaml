name: a kill is repeated every 5 s until it is answered
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {kill: 1}
  - send_status: {task: zombie, state: running, force: true}
  - expect_killed_tasks: [zombie]
  - advance: 5s
  - expect_killed_tasks: [zombie]
  - send_status: {task: zombie, state: killed}
  - advance: 1m
  - expect_killed_tasks: []
---
name: the master's answer to the kill of an unknown task causes no further kill
extends: _service.yaml
steps:
  - send_status: {task: ghost, state: lost, force: true}
  - expect_calls: {kill: 1}
---
name: a task that no plan launches any more is killed at registration
extends: _three-tasks.yaml
steps:
  - stabilize
  - expect_killed_tasks: []
  - drop_calls: {reconcile: 2}
  - restart_scheduler: {change: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[first, second]]}}}}}}
  - expect_killed_tasks: [hello-0-third, hello-1-third]
  - stabilize
  - expect_launched_tasks: []
---
name: a kill is repeated until the task has ended, not until it is heard of
extends: _service.yaml
matrix: {state: [running, killing]}
steps:
  - include: _run-on-a1.yaml
  - restart_pod: hello-0
  - send_status: {task: hello-0-server, state: <state>, force: true}
  - advance: 4999ms
  - so_far: [expect_killed_tasks: 1]
  - advance: 1ms
  - expect_killed_tasks: [hello-0-server]
---
name: each kill is repeated by itself, and a later one does not put it off
extends: _two-pods.yaml
steps:
  - stabilize
  - restart_pod: hello-0
  - advance: 3s
  - restart_pod: world-0
  - expect_killed_tasks: [world-0-server]
  - advance: 2s
  - expect_killed_tasks: [hello-0-server, world-0-server]
  - send_status: {task: hello-0-server, state: killed}
  - expect_killed_tasks: []
  - advance: 5s
  - expect_killed_tasks: [world-0-server]
---
name: a kill that is asked for during a failover is sent at the next registration
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - disconnect
  - restart_pod: hello-0
  - advance: 1m
  - expect_calls: {kill: 0, revive: 0, reconcile: 0}
  - reconnect
  - expect_killed_tasks: [hello-0-server]
  - advance: 5s
  - expect_killed_tasks: [hello-0-server]
---
name: a task that an update removes is killed, even if it was out of reach at the time
extends: _two-tasks.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - restart_scheduler: {change: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[server]]}}}}}}
  - return_agent: a1
  - expect_killed_tasks: [hello-0-helper]
---
name: a task that a plan no longer has is killed, though another pod has one of that name
extends: _two-pods.yaml
steps:
  - stabilize
  - restart_scheduler: {change: {plans: {deploy: {phases: {hello: {pod: hello}}}}}}
  - expect_killed_tasks: [world-0-server]
  - stabilize
  - expect_launched_tasks: []
  - restart_scheduler
  - expect_killed_tasks: []
---
name: a replace whose kill was lost is carried on by the next scheduler
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {kill: 100}
  - replace_pod: hello-0
  - send_offer: a2
  - drop_calls: {kill: 0, reconcile: 2}
  - restart_scheduler
  - expect_calls: {kill: 1}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
---
name: an update that comes twice changes nothing
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - repeat_status: hello-0-server
  - advance: 1m
  - expect_calls: {kill: 0, revive: 0}
  - send_status: {task: hello-0-server, state: failed}
  - repeat_status: hello-0-server
  - stabilize
  - expect_calls: {kill: 0, launch: 1}
