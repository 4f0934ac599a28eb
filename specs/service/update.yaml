name: a pod that recovers during an update is still updated, even by a later scheduler
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2, placement: "hostname:UNIQUE", tasks: {server: {env: {VERSION: old}}}}}}}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a2
  - stabilize
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {env: {VERSION: new}}}}}}}
  - send_status: {task: hello-1-server, state: failed}
  - send_offer: a2
  - expect_launched_tasks: {hello-1-server: {env: {VERSION: old}}}
  - send_status: {task: hello-1-server, state: running}
  - restart_scheduler
  - expect_plan: {plan: deploy, statuses: [pending, pending]}
  - stabilize
  - expect_tasks: {hello-*: {state: running, env: {VERSION: new}, count: 2}}
  - restart_scheduler
  - expect_known_tasks: {configurations: 1}
---
name: a pod that only grows in number restarts nothing
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {count: 2}}}}
  - stabilize
  - expect_launched_tasks: [hello-1-server]
  - expect_killed_tasks: []
---
name: a resource that an update adds is reserved, and one that it removes is released
extends: _service.yaml
cluster: {agents: {a1: {gpus: 1}}}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {gpus: 1, mem: 0}}}}}}
  - stabilize
  - expect_agent: {agent: a1, reserved: {cpus: 1.1, mem: 32MiB, disk: 1280MiB, gpus: 1}}
  - expect_pod: {pod: hello-0, reservations: 6}
---
name: under a new configuration a `finish` task runs again, and a `once` task does not
extends: _service.yaml
scheduler: {service: {pods: {hello: {tasks: {server: {goal: <goal>}}}}}}
cases:
  - {goal: finish, launches: 1}
  - {goal: once, launches: 0}
steps:
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: finished}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {env: {VERSION: new}}}}}}}
  - stabilize
  - expect_launched_tasks: <launches>
---
name: a change of volumes is rejected, and the old configuration stays in force
extends: _service.yaml
cases:
  - {change: {volume: 1GiB}}
  - {change: {tasks: {server: {volume: 2GiB}}}}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: <change>}}}
  - expect_plan: {plan: deploy, status: error, errors: ["the volumes of * cannot change"]}
  - restart_pod: hello-0
  - stabilize
  - expect_launched_tasks: {hello-0-server: {disk: 1GiB}}
---
name: a pod type can be removed only if it allowed that
extends: _cluster.yaml
scheduler:
  service:
    pods:
      kept: {count: 2, allow_decommission: true, tasks: {server: {cpus: 1}}}
      gone: {count: 1, allow_decommission: <allowed>, tasks: {a: {cpus: 1}, b: {cpus: 1}}}
cases:
  - {allowed: false, plans: [deploy, recovery], released: [], order: null}
  - allowed: true
    plans: [deploy, recovery, decommission]
    released: [gone-0-a, gone-0-b, kept-1-server]
    order: {expect_plan: {plan: decommission, phases: {in_order: [gone-0, kept-1]}}}
steps:
  - stabilize
  - expect_killed_tasks: []
  - restart_scheduler: {config: {pods: {kept: {count: 1, allow_decommission: true, tasks: {server: {cpus: 1}}}}}}
  - expect_plans: {all: <plans>}
  - <order>
  - stabilize
  - expect_unreserved_tasks: <released>
  - expect_launched_tasks: []
---
name: an update restarts only the pods that it changes, one instance at a time and in place
extends: _two-pods.yaml
steps:
  - include: _run-hello.yaml
  - always: [expect_tasks: {hello-*: {state: running, count: {min: 1}}}]
  - stop_after: {hello-*: 20s}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - expect_known_tasks: {configurations: 2}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1, cpus: 2}, hello-1-server: {agent: a2, cpus: 2}}
  - expect_tasks: {world-0-server: running}
---
name: a task that outgrows its agent waits there
extends: _service.yaml
cluster: {agents: {a2: {cpus: 8}}}
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 3.901}}}}}}
  - stabilize
  - expect_launched_tasks: []
  - expect_plan: {plan: deploy, statuses: [prepared]}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 3.9}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1, cpus: 3.9}}
---
name: tasks that grow share what their agent has free
extends: _two-tasks.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2.5}, helper: {cpus: 2}}}}}}
  - stabilize
  - expect_launched_tasks: []
---
name: a task that an update adds joins its instance
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {helper: {cpus: 0.5, volume: 1GiB}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {agent: a1}, hello-0-helper: {agent: a1}}
  - expect_agent: {agent: a1, volumes: 2}
---
name: a task that an update removes is killed, and does not recover
extends: _two-tasks.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {config: {pods: {hello: {count: 1, tasks: {server: {cpus: 1, mem: 256MiB, volume: 1GiB}}}}}}
  - expect_killed_tasks: [hello-0-helper]
  - stabilize
  - expect_launched_tasks: [hello-0-server]
---
name: an instance that waits to be replaced comes up on the new configuration, once
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - replace_pod: hello-0
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {cpus: 2, count: 1}}
---
name: a configuration is kept for as long as a task runs under it
extends: _two-pods.yaml
steps:
  - include: _run-hello.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 3}}}}}}
  - restart_scheduler
  - expect_known_tasks: {configurations: 2}
  - send_status: {task: hello-1-server, state: failed}
  - send_offer: a2
  - expect_launched_tasks: {hello-1-server: {cpus: 1}}
---
name: an update that is taken back before it has begun restarts nothing
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {<key>: 2}}}}}}
  - expect_plan: {plan: deploy, status: <status>}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {<key>: <was>}}}}}}
  - restart_scheduler
  - stabilize
  - expect_killed_tasks: []
  - expect_plan: {plan: deploy, status: complete}
  - expect_known_tasks: {configurations: 1}
cases:
  - {key: cpus, was: 1, status: pending}
  - {key: volume, was: 1GiB, status: error}
---
name: a service whose configuration was rejected does not count as deployed
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - restart_scheduler: {change: {pods: {hello: {volume: 1GiB}}}}
  - stabilize
  - expect_known_tasks: {deployed: false}
---
name: an update that follows one which restarted nothing is still rolled out
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - restart_scheduler: {change: {pods: {hello: {placement: "hostname:UNIQUE"}}}}
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {cpus: 2}}
---
name: a `finish` task runs under a new configuration, even if its instance was given up
extends: _service.yaml
scheduler: {service: {pods: {hello: {tasks: {server: {goal: finish}}}}}}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: finished}
  - replace_pod: hello-0
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - stabilize
  - expect_launched_tasks: {hello-0-server: {cpus: 2}}
---
name: an update takes over from a recovery whose task never became ready
extends: _two-pods.yaml
steps:
  - include: _run-hello.yaml
  - restart_scheduler: {change: {pods: {hello: {tasks: {server: {cpus: 2}}}}}}
  - send_status: {task: hello-1-server, state: failed}
  - send_offer: a2
  - send_status: {task: hello-1-server, state: running, ready: false}
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - advance: 5s
  - expect_killed_tasks: [hello-1-server]
  - stabilize
  - expect_launched_tasks: {hello-1-server: {cpus: 2}}
  - expect_plan: {plan: recovery, phases: []}
  - expect_suppressed: true
