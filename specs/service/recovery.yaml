name: a replacement takes the room of the old footprint on a full cluster
scheduler: {service: {pods: {hello: {count: 1, tasks: {server: {cpus: 1, mem: 256MiB, volume: 1GiB}}}}}}
cluster: {agents: {a1: {cpus: 1.5, mem: 1GiB, disk: 2GiB}}}
steps:
  - stabilize
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_unreserved_tasks: [hello-0-server]
  - restart_scheduler
  - expect_pod: {pod: hello-0, reservations: 0}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
---
name: a replaced pod leaves nothing behind
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - replace_pod: hello-0
  - send_offer: a2
  - stabilize
  - expect_no_violation
---
name: a replace frees a pod that waits for its old agent
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a2
  - expect_declined_offers: [a2]
  - replace_pod: hello-0
  - send_offer: a3
  - expect_launched_tasks: {hello-0-server: {agent: a3}}
---
name: another framework's volume in the same role is left alone
extends: _service.yaml
cluster: {agents: {a1: {cpus: 0.5, reserved: [{owner: other, disk: 1GiB, volume: theirs}]}}}
steps:
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: an operator cannot replace what is not there
extends: _service.yaml
cases:
  - {pod: hello-0, code: not-launched}
  - {pod: hello-1, code: unknown-pod}
steps:
  - replace_pod: <pod>
  - expect_refused: <code>
---
name: a task that ends in any way recovers in place, on its volume
extends: _service.yaml
matrix: {state: [finished, failed, killed, lost]}
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: <state>}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
  - expect_calls: {reserve: 0, create: 0, unreserve: 0, destroy: 0}
  - expect_plan: {plan: deploy, status: complete}
  - expect_suppressed: true
---
name: a task recovers as often as it fails, and the plan lists only its latest recovery
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - stabilize
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a1
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_plan: {plan: recovery, statuses: [starting]}
---
name: instances recover side by side
extends: _two-pods.yaml
steps:
  - stabilize
  - send_status: {task: hello-*, state: failed}
  - send_offer: {hosting: hello-1-server}
  - expect_launched_tasks: [hello-1-server]
  - expect_plan: {plan: recovery, steps: {"hello-0:[server]": prepared, "hello-1:[server]": starting}}
---
name: a task that failed before a restart of the scheduler recovers after it
extends: _two-tasks.yaml
steps:
  - include: _run-on-a1.yaml
  - end_executor: hello-0-server
  - restart_scheduler
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}, hello-0-helper: {agent: a1}}
---
name: an essential task that fails together with another restarts the whole instance
extends: _three-tasks.yaml
scheduler: {service: {pods: {hello: {count: 1, tasks: {second: {essential: false}}}}}}
steps:
  - stabilize
  - send_status: {task: [hello-0-first, hello-0-second], state: failed}
  - advance: 5s
  - expect_killed_tasks: [hello-0-third]
  - stabilize
  - expect_launched_tasks: [hello-0-first, hello-0-second, hello-0-third]
---
name: tasks that are not essential recover one by one
extends: _three-tasks.yaml
scheduler: {service: {pods: {hello: {count: 1, tasks: {second: {essential: false}, third: {essential: false}}}}}}
steps:
  - stabilize
  - send_status: {task: hello-0-second, state: failed}
  - advance: 5s
  - send_status: {task: hello-0-third, state: failed}
  - advance: 5s
  - expect_plan: {plan: recovery, phases: ["hello-0:[second]"]}
  - stabilize
  - expect_launched_tasks: [hello-0-second, hello-0-third]
  - expect_killed_tasks: []
---
name: a command kills all the tasks of its instance, and no others
extends: _three-tasks.yaml
cases:
  - {command: restart_pod, released: []}
  - {command: replace_pod, released: &tasks [hello-1-first, hello-1-second, hello-1-third]}
steps:
  - stabilize
  - <command>: hello-1
  - expect_killed_tasks: *tasks
  - stabilize
  - expect_launched_tasks: *tasks
  - expect_unreserved_tasks: <released>
  - expect_pod: {pod: hello-1, executors: 1, reservations: 9}
---
name: an instance can be replaced again, and recovers in place after a replace
extends: _service.yaml
scheduler: {service: {pods: {hello: {replacement_phase: reseed}}}}
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - stabilize
  - replace_pod: hello-0
  - send_offer: a3
  - expect_plan: {plan: recovery, phases: [reseed]}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_agent: {agent: a2, reserved: {}}
  - send_status: {task: hello-0-server, state: failed}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a3}}
  - expect_plan: {plan: recovery, phases: ["hello-0:[server]"]}
---
name: a later scheduler leaves a replaced instance to recovery
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - restart_scheduler
  - expect_plan: {plan: deploy, status: complete}
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - expect_plan: {plan: recovery, statuses: [starting]}
---
name: a replace moves an instance that its deploy step is still at work on
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: failed}
  - advance: 5s
  - replace_pod: hello-0
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - expect_plan: {plan: deploy, statuses: [starting]}
---
name: a replacement reserves for the tasks that it does not launch
extends: _backup.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - expect_launched_tasks: [hello-0-server]
  - stabilize
  - start_plan: backup
  - stabilize
  - expect_launched_tasks: {hello-0-backup: {agent: a2}}
  - expect_calls: {reserve: 0}
---
name: a reservation that is not the service's is neither used nor released
extends: _service.yaml
cluster: {agents: {a1: {reserved: [{owner: <owner>, labels: <labels>, cpus: 3.5}]}}}
cases:
  - {owner: static, labels: null}
  - {owner: other, labels: {resource_id: theirs, framework_id: another}}
  - {owner: other, labels: {resource_id: theirs}}
steps:
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: a recovery that a replace has taken over is no reason to take offers
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - advance: 5s
  - replace_pod: hello-0
  - stabilize
  - expect_suppressed: true
---
name: a task recovers while another plan is at work on another task of its instance
extends: _backup.yaml
steps:
  - include: _run-on-a1.yaml
  - start_plan: backup
  - send_offer: a1
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_plan: {plan: backup, statuses: [starting]}
---
name: a reservation of the service's that no record lists is released
extends: _service.yaml
cluster: {agents: {a1: {reserved: [{owner: self, labels: {resource_id: stray, framework_id: framework-1}, cpus: 3.5}]}}}
steps:
  - send_offer: a1
  - expect_agent: {agent: a1, reserved: {}}
