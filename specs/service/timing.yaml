name: plans move only in a cycle, which comes after 5 s without offers
extends: _service.yaml
steps:
  - advance: 4999ms
  - expect_plan: {plan: deploy, statuses: [pending]}
  - advance: 1ms
  - expect_plan: {plan: deploy, statuses: [prepared]}
---
name: an idle scheduler takes up its cycles on the beat that it left
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 5s
  - expect_calls: {suppress: 1}
  - advance: 63s
  - send_status: {task: hello-0-server, state: failed}
  - advance: 1999ms
  - expect_plan: {plan: recovery, phases: []}
  - advance: 1ms
  - expect_plan: {plan: recovery, statuses: [prepared]}
---
name: a decline refuses an agent for an hour
extends: _service.yaml
steps:
  - send_offer: a1
  - send_offer: a2
  - expect_declined_offers: [a2]
  - send_offer: {agent: a2, within: 2h}
  - expect_time: 1h
---
name: a decline refuses for 5 s while a task is not reconciled
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - drop_calls: {reconcile: 10}
  - restart_scheduler: {change: {pods: {hello: {count: 2}}}}
  - send_offer: a3 # the revive for the new work comes here, and clears the filters
  - advance: 5s
  - send_offer: a2
  - expect_declined_offers: [a2]
  - send_offer: a2
  - expect_time: 10s
---
name: an accept refuses the rest for 1 s
extends: _service.yaml
steps:
  - advance: 5s # the revive comes here, and cannot clear the filter
  - send_offer: a1
  - send_offer: a1
  - expect_time: 6s
---
name: revives are at least 5 s apart
extends: _two-pods.yaml
steps:
  - send_offer: a1
  - expect_calls: {revive: 1}
  - send_status: {task: hello-0-server, state: running}
  - advance: 4999ms
  - send_offer: a2
  - expect_launched_tasks: [hello-1-server]
  - expect_calls: {revive: 0}
  - advance: 1ms
  - send_offer: a3
  - expect_calls: {revive: 1}
---
name: a revive is repeated every 30 s while a step waits for an offer, and no longer
extends: _service.yaml
steps:
  - advance: 5s
  - expect_calls: {revive: 1}
  - advance: 29s
  - expect_calls: {revive: 0}
  - advance: 1s
  - expect_calls: {revive: 1}
  - send_offer: a1
  - advance: 5m
  - expect_calls: {revive: 0, suppress: 0}
---
name: a revive is repeated while a reservation waits to be released
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a2
  - send_status: {task: hello-0-server, state: running}
  - advance: 1m
  - expect_calls: {revive: 2, suppress: 0}
---
name: an idle scheduler suppresses once, and then is silent
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 5s
  - expect_calls: {suppress: 1}
  - add_agent: {a5: {cpus: 4, mem: 8GiB}}
  - advance: 30m
  - expect_calls: {suppress: 0, revive: 0, reconcile: 0, kill: 0}
---
name: a scheduler that is idle suppresses again after a failover
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - disconnect
  - reconnect
  - advance: 5s
  - expect_suppressed: true
---
name: a revive is repeated every 5 s until an offer shows that the suppression has ended
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - advance: 15s
  - expect_calls: {revive: 3}
  - send_offer: a2
  - advance: 15s
  - expect_calls: {revive: 0}
---
name: news of a task whose step is complete is no new work
extends: _two-pods.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - expect_calls: {acknowledge: 1}
  - send_offer: a2
  - advance: 10s
  - send_status: {task: hello-0-server, state: running, ready: false}
  - advance: 10s
  - expect_calls: {revive: 0}
  - expect_plan: {plan: deploy, steps: {"hello-0:[server]": complete}}
