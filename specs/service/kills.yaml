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
  - restart_scheduler: {change: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[first, second]]}}}}}}
  - expect_killed_tasks: [hello-0-third, hello-1-third]
  - stabilize
  - expect_launched_tasks: []
