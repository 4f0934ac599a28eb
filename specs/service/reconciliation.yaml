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
---
name: an unanswered reconciliation is repeated after 8 s, after 16 s and then every 30 s
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {reconcile: 100}
  - restart_scheduler
  - advance: 7999ms
  - send_offer: &cycle {agent: a2, force: true, cpus: 0.1}
  - expect_calls: {reconcile: 0}
  - advance: 1ms
  - send_offer: *cycle
  - expect_reconciled: [hello-0-server]
  - advance: 15999ms
  - expect_calls: {reconcile: 0}
  - send_offer: *cycle
  - expect_calls: {reconcile: 0}
  - advance: 1ms
  - send_offer: *cycle
  - expect_reconciled: [hello-0-server]
  - advance: 29s
  - expect_calls: {reconcile: 0}
  - advance: 1s
  - expect_reconciled: [hello-0-server]
---
name: only the tasks that have not answered are asked about again, and they hold up every plan
extends: _two-pods.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a2
  - send_status: {task: hello-1-server, state: running}
  - disconnect
  - reconnect: {without: a2}
  - send_offer: a3
  - expect_launched_tasks: []
  - expect_tasks: {world-0-server: {why: reconciliation has not ended}}
  - advance: 10s
  - expect_reconciled: [hello-1-server]
  - return_agent: a2
  - stabilize
  - expect_launched_tasks: [world-0-server]
---
name: a step that was prepared before a failover does not launch until it is over
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2}}}}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 5s
  - disconnect
  - reconnect: {without: a1}
  - send_offer: a2
  - expect_plan: {plan: deploy, statuses: [complete, prepared]}
  - expect_declined_offers: [a2]
---
name: all tasks are reconciled every hour, and no sooner
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 59m 59s
  - expect_reconciled: []
  - advance: 1s
  - expect_reconciled: implicit
  - advance: 1h
  - expect_calls: {reconcile: 1, kill: 0}
---
name: a silent launch is asked about every 30 s until there is an answer
extends: _service.yaml
steps:
  - drop_calls: {reconcile: 1}
  - send_offer: a1
  - advance: 30s
  - expect_reconciled: [hello-0-server]
  - advance: 30s
  - expect_reconciled: [hello-0-server]
  - advance: 5m
  - expect_reconciled: []
