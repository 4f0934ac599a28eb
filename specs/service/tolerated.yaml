# Each of these looks wrong but is right, so no invariant may flag it.
name: a replacement runs before the old task is confirmed dead
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - send_status: {task: hello-0-server, state: running}
  - expect_agent: {agent: a1, free: {cpus: 2.9, mem: 7904MiB, disk: 101120MiB}}
  - stabilize
  - expect_no_violation
---
name: old reservations stay while their offer is used for a launch
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
  - expect_unreserved_tasks: []
  - stabilize
  - expect_agent: {agent: a1, reserved: {cpus: 1.1, mem: 288MiB, disk: 1280MiB}}
---
name: an idle scheduler has old reservations on an agent that it cannot reach
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - replace_pod: hello-0
  - stabilize
  - expect_suppressed: true
  - expect_unreserved_tasks: []
---
name: a task is killed many times, and again after it has ended
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_pod: hello-0
  - advance: 15s
  - expect_killed_tasks: {hello-0-server: 3}
  - send_status: {task: hello-0-server, state: killed}
  - replace_pod: hello-0
  - expect_killed_tasks: [hello-0-server]
---
name: a scheduler whose deploy plan is in error never suppresses
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {placement: anywhere}}}}
  - stabilize: {for: 2h}
  - expect_plan: {plan: deploy, status: error}
  - expect_calls: {suppress: 0}
---
name: kills and cleanup do not wait for reconciliation
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2, placement: "hostname:UNIQUE"}}}}
steps:
  - send_offer: a1
  - stabilize
  - drop_calls: {reconcile: 10}
  - restart_scheduler
  - send_status: {task: zombie, state: running, force: true}
  - expect_killed_tasks: [zombie]
  - replace_pod: hello-0
  - expect_killed_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1 # hello-1 is not reconciled, so there is no launch
  - expect_unreserved_tasks: [hello-0-server]
  - expect_launched_tasks: []
