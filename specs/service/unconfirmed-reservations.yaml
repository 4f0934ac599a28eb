# A forced `unknown` changes nothing on the cluster, so the task seems to have ended while it still holds its resources.
name: a task waits while its pod's first launch is in doubt, and then joins it
extends: _side-by-side.yaml
steps:
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - send_offer: a2
  - expect_declined_offers: [a2]
  - stabilize
  - expect_launched_tasks: {hello-0-helper: {agent: a1}}
---
name: a pod stays with its volume while a reservation that an update adds is in doubt
extends: _service.yaml
cluster: {agents: {a1: {gpus: 1}, a2: {gpus: 1}}}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {gpus: 1}}}}}}
  - advance: 5s
  - send_status: {task: hello-0-server, state: killed}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - advance: 30s
  - send_offer: a2
  - expect_declined_offers: [a2]
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
---
name: news of one task does not confirm what a lost accept was to reserve for another
extends: _side-by-side.yaml
cluster: {agents: {a1: {gpus: 2}}}
matrix: {state: [running, lost]} # The proof is the status itself, or the offer that follows it.
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {gpus: 1}, helper: {gpus: 1}}}}}}
  - advance: 5s
  - send_status: {task: hello-0-*, state: killed}
  - send_offer: a1
  - drop_calls: {accept: 1}
  - send_offer: a1
  - send_status: {task: hello-0-server, state: <state>}
  - stabilize
  - expect_tasks: {hello-0-*: {state: running, agent: a1, gpus: 1}}
---
name: a reservation whose release was never confirmed does not hold up a recovery
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {mem: 0}}}}}}
  - restart_scheduler: {crash_after: unreserve}
  - stabilize
  - send_status: {task: hello-0-server, state: failed}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}}
---
name: a task's status confirms all of a new pod's reservations, so an offer without them writes none off
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - uninstall
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - send_offer: a1
  - expect_pod: {pod: hello-0, reservations: 6}
---
name: a task's status confirms the reservation that an update added for it
extends: _service.yaml
cluster: {agents: {a1: {gpus: 1}}}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {gpus: 1}}}}}}
  - stabilize
  - uninstall
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - send_offer: a1
  - expect_pod: {pod: hello-0, reservations: 7}
---
name: a task is not launched again until its old reservations are back, even if it needs none of them
extends: _side-by-side.yaml
scheduler: {service: {pods: {hello: {tasks: {helper: {mem: 0}}}}}}
matrix: {meanwhile: [null, {send_status: {task: hello-0-helper, state: unknown, force: true}}]}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {helper: {cpus: 0, mem: 64MiB}}}}}}
  - advance: 5s
  - <meanwhile>
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: a task that an update adds has no reservations to wait for, and joins the running executor
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler:
      change:
        pods: {hello: {tasks: {helper: {cpus: 0.5}}}}
        plans: {deploy: {phases: {hello: {pod: hello, steps: [[helper], [server]]}}}}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-helper]
  - expect_pod: {pod: hello-0, executors: 1}
---
name: a task does not join an executor whose other tasks have all ended
extends: _backup.yaml
steps:
  - include: _run-on-a1.yaml
  - start_plan: backup
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: a task starts a new executor if an offer shows the old one gone before any status does
extends: _backup.yaml
steps:
  - send_offer: a1
  - drop_calls: {acknowledge: 1}
  - send_status: {task: hello-0-server, state: running}
  - end_executor: hello-0-server
  - start_plan: backup
  - send_offer: a1
  - expect_launched_tasks: [hello-0-backup]
  - expect_pod: {pod: hello-0, states: {server: running}, executors: 2}
---
name: a confirmed release says nothing of an earlier one that was lost
extends: _side-by-side.yaml
steps:
  - include: _run-on-a1.yaml
  - uninstall
  - send_status: {task: hello-0-helper, state: killed}
  - drop_calls: {unreserve: 1}
  - send_offer: a1
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_pod: {pod: hello-0, reservations: 2}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}}
---
name: a release whose confirmation is lost in a failover does not hold up an uninstall
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - uninstall
  - send_status: {task: hello-0-server, state: killed}
  - hold: calls
  - send_offer: {agent: a1, force: true}
  - hold: events
  - release: calls
  - disconnect
  - release
  - reconnect
  - stabilize
  - expect_calls: {teardown: 1}
---
name: a launch that never reached a lost agent is settled when the agent returns
extends: _service.yaml
steps:
  - drop_calls: {accept: 1}
  - send_offer: a1
  - lose_agent: a1
  - stabilize
  - expect_tasks: {hello-0-server: running}
  - return_agent: a1
  - expect_calls: {kill: 1}
  - stabilize
  - expect_launched_tasks: []
  - expect_suppressed: true
---
name: no offers are wanted for a release on an agent that was lost during a disconnection
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - disconnect: {failover: false}
  - lose_agent: a1
  - reconnect
  - stabilize
  - expect_suppressed: true
---
name: a lost agent is not asked about while an update is due for a task there
extends: _two-tasks.yaml
matrix: {meanwhile: [null, {send_status: {task: hello-0-helper, state: failed}}]}
steps:
  - include: _run-on-a1.yaml
  - <meanwhile>
  - lose_agent: a1
  - advance: 1m
  - expect_reconciled: []
---
name: a task that runs after it was told as unknown counts as running there again
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - send_status: {task: hello-0-server, state: running}
  - lose_agent: a1
  - advance: 1m
  - expect_reconciled: []
---
name: an uninstall asks every 30 s about a lost agent whose task may still run
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - uninstall
  - advance: 5s
  - expect_reconciled: [hello-0-server]
  - advance: 29s
  - expect_reconciled: []
  - advance: 1s
  - expect_reconciled: [hello-0-server]
---
name: a lost agent that holds nothing of the service is not asked about
extends: _service.yaml
steps:
  - lose_agent: a2
  - advance: 1m
  - expect_reconciled: []
---
name: a reservation that only looks like one of a pod's is released
extends: _service.yaml
cluster: {agents: {a2: {reserved: [{owner: self, labels: {resource_id: stray.cpus.1, framework_id: framework-1}, cpus: 1}]}}}
steps:
  - send_offer: a1
  - send_offer: a2
  - expect_agent: {agent: a2, reserved: {}}
---
name: a pod whose first launch was lost has no claim to that agent against its placement rule
extends: _service.yaml
cluster: {agents: {a2: {attributes: {rack: r1}}}}
steps:
  - drop_calls: {accept: 1}
  - send_offer: a1
  - restart_scheduler: {change: {pods: {hello: {placement: "rack:UNIQUE"}}}}
  - send_offer: a1
  - expect_declined_offers: [a1]
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a2}}
---
name: a replaced task that turns out to be running is killed again
extends: _service.yaml
matrix: {meanwhile: [null, {send_offer: a2}]}
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: unknown, force: true}
  - <meanwhile>
  - send_status: {task: hello-0-server, launch: 1, state: running}
  - expect_calls: {kill: 1}
---
name: reservations are written off as soon as their lost agent is gone for good
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - lose_agent: a1
  - uninstall
  - remove_agent: a1
  - expect_plan: {plan: deploy, phase: unreserve-resources-a1, status: complete}
---
name: a static reservation is left alone, whatever its labels say
extends: _service.yaml
cluster: {agents: {a1: {reserved: [{owner: static, labels: {resource_id: stray, framework_id: framework-1}, cpus: 1}]}}}
steps:
  - stabilize
  - expect_calls: {unreserve: 0}
