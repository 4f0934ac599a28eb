# Defects of task-processing 1.4.0: each of these specs must fail.

name: an offer with a maintenance window is answered
known_failure: It neither uses nor declines the offer, so nobody gets the agent's resources.
extends: _setup.yaml
steps:
  - send_line: run web
  - send_offer: {agent: a1, maintenance: {start: 1h, duration: 30m}}
  - expect_no_violation
---
name: maintenance with no end leaves running tasks alone
known_failure: It raises a TypeError, on which its driver tears the framework down, and every task with it.
extends: _setup.yaml
steps:
  - send_line: run web
  - stabilize
  - send_line: run db
  - send_offer: {agent: a1, maintenance: {start: 1h}}
  - expect_tasks: {web.1: running}
---
name: a launch on dynamically reserved resources is valid
known_failure: It counts the reserved resources, but its launch names no reservation, so the task gets TASK_ERROR.
extends: _setup.yaml
scheduler:
  mesos:
    command: [../../.venv/bin/python, ../../drive_task_processing.py, batch]
cluster:
  agents:
    a1:
      reserved: [{cpus: 2, mem: 1GiB, disk: 1GiB, ports: 31000-31004, role: batch, principal: operator}]
steps:
  - send_line: run web
  - send_offer: a1
  - expect_no_violation
---
name: a task that comes back after it was reported lost is killed
known_failure: It has told the application that the task ended, and ignores the update, so the task runs on unmanaged.
extends: _setup.yaml
steps:
  - send_line: run web
  - stabilize
  - lose_agent: a1
  - expect_output: {command: [cat, <tmp>/events], lines: {contains: [web.1 lost]}}
  - return_agent: a1
  - expect_killed_tasks: [web.1]
---
name: three tasks of 0.1 cpus fit in 0.3
known_failure: It subtracts in floating point, and finds 0.09999999999999998 left for the third.
extends: _setup.yaml
cluster:
  agents:
    a1: {cpus: 0.3}
steps:
  - send_line: run a
  - send_line: run b
  - send_line: run c
  - send_offer: a1
  - expect_launched_tasks: 3
