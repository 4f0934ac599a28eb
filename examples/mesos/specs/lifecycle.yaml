name: a job is launched where it fits, and killed on request
extends: _setup.yaml
steps:
  - send_line: run web 2 1024
  - send_offer: small
  - expect_declined_offers: [small]
  - send_offer: large
  - expect_launched_tasks: {web: {agent: large, cpus: 2, mem: 1GiB}}
  - send_status: {task: web, state: running}
  - send_line: kill web
  - expect_killed_tasks: [web]
  - send_status: {task: web, state: killed}
  - send_line: stop
  - expect_calls: {teardown: 1}
---
name: jobs outlive a restart and a failover of the master
extends: _setup.yaml
steps:
  - send_line: run web 2 1024
  - stabilize
  - send_line: run db 4 2048
  - restart_scheduler
  - expect_output: {command: [cat, <tmp>/state.json], json: {waiting: {db: {cpus: 4}}}}
  - disconnect
  - reconnect
  - stabilize
  - expect_tasks: {web: running, db: running}
