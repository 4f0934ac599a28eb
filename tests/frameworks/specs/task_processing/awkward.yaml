name: a repeated update is reported once
extends: _setup.yaml
steps:
  - send_line: run web
  - send_offer: a1
  - send_status: {task: web.1, state: running}
  - repeat_status: web.1
  - send_status: {task: web.1, state: finished}
  - repeat_status: web.1
  - expect_output: {command: [cat, <tmp>/events], lines: {in_order: [web.1 staging, web.1 running, web.1 finished]}}
---
name: a launch that crosses a rescind is made again
extends: _setup.yaml
steps:
  - send_line: run web
  - hold: calls
  - send_offer: a1
  - rescind_offer: a1
  - release
  - send_offer: a1
  - expect_launched_tasks: [web.1]
---
name: new work revives suppressed offers
extends: _setup.yaml
steps:
  - send_offer: a1
  - expect_suppressed: true
  - send_line: run web
  - expect_suppressed: false
---
name: an offer without ports is declined
extends: _setup.yaml
steps:
  - send_line: run web
  - send_offer: {agent: a1, cpus: 4, mem: 8GiB, disk: 100GiB}
  - expect_declined_offers: [a1]
---
name: it works on after a failover of the master
extends: _setup.yaml
steps:
  - disconnect
  - reconnect
  - send_line: run web
  - stabilize
  - expect_tasks: {web.1: running}
---
name: it uses what is statically reserved for its role
extends: _setup.yaml
scheduler:
  mesos:
    command: [../../.venv/bin/python, ../../drive_task_processing.py, batch]
cluster:
  agents:
    a1:
      reserved: [{cpus: 2, mem: 1GiB, disk: 1GiB, ports: 31000-31004, role: batch}]
steps:
  - send_line: run web
  - send_offer: {agent: a1, role: batch}
  - expect_launched_tasks: [web.1]
