name: a pod waits for its lost agent, where its volume is
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - stabilize: {for: 10m}
  - expect_launched_tasks: []
  - expect_plan: {plan: recovery, statuses: [prepared]}
  - return_agent: a1
  - stabilize
  - expect_tasks: {hello-0-server: {state: running, agent: a1}}
  - expect_unreserved_tasks: []
  - expect_plans: {incomplete: []}
---
name: a pod whose agent is gone for good is replaced
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - remove_agent: a1
  - stabilize
  - expect_launched_tasks: [hello-0-server]
  - expect_suppressed: true
---
name: the scheduler finds out that the agent of a failed task is gone for good
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - remove_agent: a1
  - stabilize
  - expect_launched_tasks: [hello-0-server]
---
name: an agent that returns after its pod was replaced is cleared, even by a later scheduler
extends: _service.yaml
matrix: {meanwhile: [null, restart_scheduler]}
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - replace_pod: hello-0
  - stabilize
  - expect_launched_tasks: [hello-0-server]
  - expect_suppressed: true
  - <meanwhile>
  - return_agent: a1
  - expect_calls: {kill: 1}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_launched_tasks: []
  - expect_suppressed: true
