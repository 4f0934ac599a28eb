name: uninstall destroys every volume and unreserves everything before it tears down
extends: upstream/_hello-world.yaml
steps:
  - include: upstream/_deploy.yaml
  - uninstall
  - expect_killed_tasks: [hello-0-server, world-0-server, world-1-server]
  - expect_plan:
      plan: deploy
      phases: {in_order: [kill-tasks, unreserve-resources-a1, unreserve-resources-a2, unreserve-resources-a3, deregister-service]}
  - send_status: {task: world-*, state: killed}
  - send_offer: [a2, a3]
  - expect_unreserved_tasks: [world-0-server, world-1-server]
  - expect_calls: {destroy: 4, teardown: 0}
  - expect_killed_tasks: [hello-0-server] # again, for it has not ended
  - stabilize
  - expect_unreserved_tasks: [hello-0-server]
  - expect_calls: {destroy: 1, teardown: 1, suppress: 0}
  - expect_known_tasks: []
  - expect_plans: {all: [deploy], incomplete: []}
---
name: uninstall leaves a static reservation alone
extends: _service.yaml
cluster: {agents: {a1: {reserved: [{owner: static, cpus: 1}]}}}
steps:
  - include: _run-on-a1.yaml
  - uninstall
  - stabilize
  - expect_unreserved_tasks: [hello-0-server]
---
name: uninstall goes on after a restart, and refuses other commands
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {kill: 1}
  - uninstall
  - restart_scheduler
  - replace_pod: hello-0
  - expect_refused: uninstalling
  - stabilize
  - expect_unreserved_tasks: [hello-0-server]
  - expect_calls: {teardown: 1}
---
name: uninstall waits until a lost agent is back or gone for good
extends: _service.yaml
matrix: {end: [return_agent, remove_agent]}
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - uninstall
  - stabilize: {for: 10m}
  - expect_calls: {teardown: 0}
  - <end>: a1
  - stabilize
  - expect_calls: {teardown: 1}
---
name: uninstall repeats a call that is lost
extends: _service.yaml
cases:
  - {call: unreserve, teardowns: 1}
  - {call: teardown, teardowns: 2}
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {<call>: 1}
  - uninstall
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_calls: {teardown: <teardowns>, suppress: 0}
---
name: no command is taken after uninstall, and a second uninstall changes nothing
extends: _service.yaml
matrix: {command: [{restart_pod: hello-0}, {start_plan: deploy}]}
steps:
  - include: _run-on-a1.yaml
  - uninstall
  - <command>
  - expect_refused: uninstalling
  - uninstall
  - expect_killed_tasks: []
---
name: uninstall launches nothing that was waiting, and wipes the store
extends: _two-pods.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 5s
  - uninstall
  - drop_calls: {teardown: 100}
  - stabilize: {for: 1m}
  - expect_launched_tasks: []
  - restart_scheduler
  - expect_known_tasks: []
  - expect_plan: {plan: deploy, phases: [kill-tasks, deregister-service]}
---
name: uninstall also releases what a replace has left behind
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - uninstall
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_agent: {agent: a2, reserved: {}}
  - expect_calls: {teardown: 1}
---
name: uninstall does not wait for reservations that were never made
extends: _service.yaml
steps:
  - drop_calls: {accept: 1}
  - send_offer: a1
  - uninstall
  - stabilize
  - expect_calls: {teardown: 1, unreserve: 0}
---
name: uninstall waits for reservations that are in doubt while their task may run
extends: _service.yaml
steps:
  - send_offer: a1
  - drop_calls: {kill: 100}
  - uninstall
  - send_offer: a1
  - advance: 10s
  - expect_plan: {plan: deploy, phase: unreserve-resources-a1, statuses: [prepared, prepared, prepared, prepared, prepared, prepared]}
  - expect_calls: {teardown: 0}
  - expect_pod: {pod: hello-0, reservations: 6}
---
name: an idle service that has no tasks is uninstalled
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 0}}}}
steps:
  - stabilize
  - uninstall
  - advance: 5s
  - expect_calls: {teardown: 1}
---
name: uninstall clears all agents side by side
extends: _two-pods.yaml
steps:
  - include: _run-hello.yaml
  - uninstall
  - advance: 5s
  - expect_plan: {plan: deploy, phase: unreserve-resources-a2, status: in_progress}
