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
---
name: the agent of a failed task is asked about every 30 s while it is lost, and not after it is back
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - lose_agent: a1
  - advance: 1m
  - expect_calls: {reconcile: 2}
  - return_agent: a1
  - advance: 1m
  - expect_calls: {reconcile: 0}
---
name: a later scheduler finds out that the agent of a failed task is gone for good
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - lose_agent: a1
  - restart_scheduler
  - remove_agent: a1
  - stabilize
  - expect_launched_tasks: [hello-0-server]
---
name: a task that comes back before a cycle has missed it keeps running
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - return_agent: a1
  - stabilize
  - expect_calls: {kill: 0, launch: 0}
---
name: a task that comes back while it waits to be replaced is killed
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - replace_pod: hello-0
  - return_agent: a1
  - expect_killed_tasks: [hello-0-server]
---
name: an idle scheduler wakes to clear a returning agent on which nothing runs
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - lose_agent: a1
  - replace_pod: hello-0
  - stabilize
  - return_agent: a1
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_killed_tasks: []
---
name: an agent that joins or grows lets a waiting instance in
scheduler: {service: {pods: {hello: {count: 2, placement: "hostname:UNIQUE", tasks: {server: {cpus: 1}}}}}}
cluster: {agents: {a1: {cpus: 4, mem: 8GiB, disk: 1GiB}, a2: {cpus: 1, mem: 8GiB, disk: 1GiB}}}
cases:
  - {change: {add_agent: {a3: {cpus: 4, mem: 8GiB, disk: 1GiB}}}, agent: a3}
  - {change: {change_agent: {agent: a2, cpus: 4}}, agent: a2}
steps:
  - stabilize
  - expect_launched_tasks: [hello-0-server]
  - <change>
  - stabilize
  - expect_launched_tasks: {hello-1-server: {agent: <agent>}}
---
name: a replaced task on a lost agent is asked about, and not killed again and again
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - replace_pod: hello-0
  - send_offer: a2
  - expect_launched_tasks: [hello-0-server]
  - advance: 2m
  - expect_calls: {kill: 0, reconcile: {min: 1}}
