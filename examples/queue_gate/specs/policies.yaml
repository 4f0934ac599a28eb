name: production gets half the cluster within ten minutes, whatever else runs
extends: _production.yaml
steps:
  - launch_task: {name: study, count: 100, queue: research, cpus: 1, mem: 10GiB}
  - launch_task: {name: toy, count: 100, queue: sandbox, cpus: 1, mem: 10GiB}
  - stabilize
  - launch_task: {name: web, count: 100, queue: prod, cpus: 1, mem: 10GiB}
  - stabilize: {for: 10m}
  - expect_usage: {queue: prod, used: {mem: {min: 500GiB}}}
---
name: production within its half is never evicted
extends: _production.yaml
steps:
  - launch_task: {name: web, count: 50, queue: prod, cpus: 1, mem: 10GiB}
  - stabilize
  - always:
      - expect_tasks: {web-*: running}
  - launch_task: {name: study, count: 100, queue: research, cpus: 1, mem: 10GiB}
  - launch_task: {name: toy, count: 100, queue: sandbox, cpus: 1, mem: 10GiB}
  - stabilize: {for: 10m}
---
name: the sandbox cannot take a quarter of an idle cluster
extends: _production.yaml
steps:
  - always:
      - expect_usage: {queue: sandbox, used: {cpus: {max: 24}}}
  - launch_task: {name: toy, count: 100, queue: sandbox, cpus: 1, mem: 10GiB}
  - stabilize
  - expect_tasks: {toy-*: {state: running, count: {min: 1}}}
