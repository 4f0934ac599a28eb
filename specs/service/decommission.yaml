name: instances leave from the last pod's highest index down, and the others stay
extends: _two-pods.yaml
steps:
  - stabilize
  - restart_scheduler:
      change: {pods: {hello: {count: 1, allow_decommission: true}, world: {count: 0, allow_decommission: true}}}
  - expect_plan: {plan: decommission, phases: {in_order: [world-0, hello-1]}}
  - start_plan: decommission
  - expect_refused: bad-plan
  - stabilize
  - expect_unreserved_tasks: [world-0-server, hello-1-server]
  - expect_launched_tasks: []
  - expect_suppressed: true
  - restart_scheduler
  - expect_known_tasks: [hello-0-server]
  - expect_plans: {all: [deploy, recovery]}
---
name: it is the new configuration that must allow a lower count
extends: _service.yaml
steps:
  - restart_scheduler: {change: {pods: {hello: {count: 0, allow_decommission: false}}}}
  - expect_plan: {plan: deploy, status: error}
---
name: an instance that fails while it waits to leave is not recovered
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2}}}}
steps:
  - stabilize
  - restart_scheduler: {change: {pods: {hello: {count: 0}}}}
  - send_status: {task: hello-0-server, state: failed}
  - stabilize
  - expect_launched_tasks: []
  - expect_known_tasks: []
---
name: decommission waits until a lost agent is back or gone for good
extends: _service.yaml
matrix: {end: [return_agent, remove_agent]}
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - restart_scheduler: {change: {pods: {hello: {count: 0}}}}
  - stabilize: {for: 5m}
  - expect_known_tasks: [hello-0-server]
  - <end>: a1
  - stabilize
  - expect_known_tasks: []
  - expect_plan: {plan: decommission, status: complete}
---
name: decommission ends well whichever call the scheduler crashes after
extends: _two-tasks.yaml
matrix: {call: [kill, acknowledge, unreserve]}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {count: 0}}}}
  - restart_scheduler: {crash_after: <call>}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_known_tasks: []
  - expect_suppressed: true
---
name: an instance that has left, or is leaving, can come back on a new footprint
extends: _service.yaml
matrix: {meanwhile: [stabilize, {advance: 5s}]}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {count: 0}}}}
  - <meanwhile>
  - restart_scheduler: {change: {pods: {hello: {count: 1}}}}
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
---
name: the tasks of an instance are killed one by one, and erased one by one
extends: _two-tasks.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {config: {pods: {}}}
  - expect_killed_tasks: []
  - advance: 5s
  - expect_killed_tasks: [hello-0-server]
  - send_status: {task: hello-0-*, state: killed}
  - send_offer: a1
  - expect_unreserved_tasks: [hello-0-server, hello-0-helper]
  - advance: 5s
  - expect_known_tasks: [hello-0-helper]
  - advance: 5s
  - expect_known_tasks: []
