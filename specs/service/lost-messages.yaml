name: a launch that crosses a rescind is made again on a new footprint
extends: _service.yaml
steps:
  - hold: calls
  - send_offer: a1
  - rescind_offer: a1
  - release
  - expect_tasks: {hello-0-server: dropped}
  - expect_plan: {plan: deploy, statuses: [pending]}
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_suppressed: true
---
name: a launch that stays silent is reconciled, and made again on a new footprint
extends: _service.yaml
steps:
  - drop_calls: {accept: 1}
  - send_offer: a1
  - advance: 29s
  - expect_calls: {reconcile: 0}
  - advance: 1s
  - expect_calls: {reconcile: 1}
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
---
name: a task that is lost before it runs is launched again on the reservations that come back
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: lost}
  - expect_plan: {plan: deploy, statuses: [pending]}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_calls: {reserve: 0}
---
name: a replace ends well whichever call is lost
extends: _service.yaml
matrix: {call: [kill, revive, accept, decline, unreserve, acknowledge], times: [1, 2]}
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {<call>: <times>}
  - replace_pod: hello-0
  - stabilize: {for: 5m}
  - expect_unreserved_tasks: [hello-0-server]
  - expect_tasks: {hello-0-server: running}
  - expect_suppressed: true
---
name: a replace ends well whichever call the scheduler crashes after
extends: _service.yaml
matrix: {call: [kill, revive, accept, decline, unreserve, acknowledge]}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {crash_after: <call>}
  - replace_pod: hello-0
  - stabilize: {for: 5m}
  - expect_unreserved_tasks: [hello-0-server]
  - expect_tasks: {hello-0-server: running}
  - expect_suppressed: true
---
name: a release whose confirmation is lost does not keep the scheduler busy
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a2
  - restart_scheduler: {crash_after: unreserve}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_suppressed: true
---
name: a resize that is lost is made again
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {accept: 1}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2, mem: 128MiB}}}}}}
  - stabilize
  - expect_tasks: {hello-0-server: {state: running, agent: a1}}
  - expect_agent: {agent: a1, reserved: {cpus: 2.1, mem: 160MiB, disk: 1280MiB}}
---
name: a status or an offer confirms a pod's reservations, for later schedulers too
extends: _service.yaml
cases:
  - {state: starting, then: {send_status: {task: hello-0-server, state: lost}}}
  - {state: failed, then: null}
  - {state: killed, then: null}
  - {state: finished, then: null}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: <state>}
  - <then>
  - restart_scheduler
  - send_offer: a2
  - expect_declined_offers: [a2]
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
---
name: reservations that turn up after their pod has moved on are released
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: lost}
  - send_offer: a2
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
  - expect_suppressed: true
---
name: a launch that is lost does not stand in the way of the next on that agent
extends: _service.yaml
scheduler: {service: {pods: {hello: {placement: "hostname:UNIQUE"}}}}
steps:
  - drop_calls: {accept: 1}
  - send_offer: a1
  - advance: 30s
  - send_offer: a1
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
  - stabilize
  - expect_suppressed: true
---
name: a recovery that is lost is made again in place
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - advance: 30s
  - send_offer: a2
  - expect_declined_offers: [a2]
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
---
name: a launch is stored before it is sent, and its ids are never used again
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2, placement: "hostname:UNIQUE"}}}}
steps:
  - restart_scheduler: {crash_after: accept}
  - send_offer: a1
  - expect_known_tasks: [hello-0-server]
  - expect_pod: {pod: hello-0, reservations: 6}
  - expect_killed_tasks: []
  - stabilize
  - restart_scheduler
  - replace_pod: hello-0
  - stabilize
  - expect_unreserved_tasks: [hello-0-server]
  - expect_tasks: {hello-*: running}
---
name: a resource that an update adds is reserved, even if the first accept is lost
extends: _service.yaml
cluster: {agents: {a1: {gpus: 1}}}
steps:
  - include: _run-on-a1.yaml
  - drop_calls: {accept: 1}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {gpus: 1, mem: 0}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1, gpus: 1}}
  - expect_agent: {agent: a1, reserved: {cpus: 1.1, mem: 32MiB, disk: 1280MiB, gpus: 1}}
