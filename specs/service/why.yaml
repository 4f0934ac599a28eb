name: a task says what it waits for
scheduler:
  service:
    pods:
      web: {count: 3, placement: "hostname:UNIQUE", tasks: {server: {cpus: 1, mem: 1GiB}}}
cluster: {agents: {a1: {cpus: 8, mem: 8GiB, disk: 10GiB}}}
steps:
  - stabilize
  - expect_killed_tasks: []
  - expect_tasks:
      web-0-server: running
      web-1-server: {why: "no offer has had {cpus: 1.1, mem: 1056MiB, *the rule `hostname:UNIQUE` allows (places full: 1)"}
      web-2-server: {why: the plan deploy has earlier steps that are not complete}
---
name: a task says that it waits for its plan, and then for its pod's reservations
extends: _backup.yaml
scheduler: {service: {pods: {hello: {tasks: {spare: {cpus: 0.1}}}}}}
steps:
  - include: _run-on-a1.yaml
  - expect_tasks:
      hello-0-backup: {why: the plan backup has not been started}
      hello-0-spare: {why: no plan has a step that launches it}
  - start_plan: backup
  - expect_tasks: {hello-0-backup: {why: "it waits for an offer of its pod's reservations on a1"}}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - expect_tasks: {hello-0-backup: {why: "it was sent for launch, *"}}
---
name: a task of a rejected configuration says why it was rejected
extends: _service.yaml
steps:
  - restart_scheduler: {change: {pods: {hello: {volume: 1GiB, tasks: {helper: {cpus: 1}}}}}}
  - expect_tasks: {hello-0-helper: {why: "the configuration was rejected: the volumes of *"}}
---
name: a task says that another plan has its pod
extends: _service.yaml
scheduler:
  service:
    pods: {hello: {tasks: {backup: {cpus: 0.5, goal: finish}}}}
    plans:
      deploy: {phases: {hello: {pod: hello, steps: [[server]]}}}
      both: {phases: {hello: {pod: hello, steps: [[server, backup]]}}}
steps:
  - start_plan: both
  - expect_tasks:
      hello-0-server: {why: "no offer has had *"}
      hello-0-backup: {why: another plan is working on its pod}
---
name: a task counts only the places that are full under its rule
scheduler: {service: {pods: {web: {count: 6, placement: "hostname:MAX_PER:2", tasks: {server: {cpus: 1}}}}}}
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 10GiB}
    a2: {cpus: 4, mem: 8GiB, disk: 10GiB}
    a3: {cpus: 2, mem: 8GiB, disk: 10GiB}
steps:
  - stabilize
  - expect_tasks: {web-5-server: {why: "no offer has had * (places full: 2)"}}
---
name: a task of several plans says what it waits for in the one whose turn it is
extends: _service.yaml
scheduler: {service: {plans: {backup: {phases: {hello: {pod: hello}}}}}}
steps:
  - expect_tasks: {hello-0-server: {why: "no offer has had *"}}
