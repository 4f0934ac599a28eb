name: no step moves until every task is reconciled
extends: _service.yaml
steps:
  - send_offer: a1
  - drop_calls: {reconcile: 3}
  - restart_scheduler
  - advance: 5s
  - expect_killed_tasks: []
  - expect_plan: {plan: deploy, statuses: [pending]}
  - advance: 5s # the first cycle after 8 s asks again, and that is lost too
  - expect_reconciled: [hello-0-server]
  - advance: 19s
  - expect_calls: {reconcile: 0, kill: 0}
  - advance: 1s # the first cycle after 16 s more
  - expect_reconciled: [hello-0-server]
  - advance: 5s
  - expect_killed_tasks: [hello-0-server]
---
name: the scheduler reconciles after a failover, and every hour
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - disconnect
  - lose_agent: a1
  - reconnect
  - expect_reconciled: [hello-0-server]
  - expect_pod: {pod: hello-0, states: {server: unreachable}}
  - advance: 1h
  - expect_reconciled: implicit
---
name: a task that has finished stays finished when the master has forgotten it
extends: _service.yaml
scheduler: {service: {pods: {hello: {tasks: {server: {goal: once}}}}}}
steps:
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: finished}
  - restart_pod: hello-0 # the master answers this kill with `gone`
  - restart_scheduler
  - stabilize
  - expect_launched_tasks: []
