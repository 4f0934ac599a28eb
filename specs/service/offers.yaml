name: a new scheduler that finds work revives, whatever the last one did
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {revive: 1}
  - send_status: {task: hello-0-server, state: failed}
  - advance: 5s
  - expect_suppressed: true
  - restart_scheduler: {stay_suppressed: true}
  - send_offer: a1
  - expect_calls: {revive: 1}
  - expect_launched_tasks: [hello-0-server]
---
name: a plan that has not been started is no reason to take offers
extends: _backup.yaml
steps:
  - stabilize
  - expect_plan: {plan: backup, status: waiting}
  - expect_suppressed: true
  - start_plan: backup
  - stabilize
  - expect_launched_tasks: [hello-0-backup]
  - expect_plan: {plan: backup, status: started}
  - send_status: {task: hello-0-backup, state: finished}
  - stabilize
  - expect_plans: {incomplete: []}
  - expect_suppressed: true
  - start_plan: backup
  - stabilize
  - expect_launched_tasks: [hello-0-backup]
---
name: an offer that comes despite suppression is answered with another suppress
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_offer: {agent: a2, force: true}
  - expect_calls: {suppress: 1, decline: 1}
