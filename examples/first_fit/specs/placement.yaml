name: a job goes to the first offer that fits
extends: _setup.yaml
cluster:
  agents:
    small: {cpus: 1, mem: 8GiB}
    large: {cpus: 8, mem: 8GiB}
steps:
  - submit: {name: db, cpus: 2, mem: 4GiB}
  - send_offer: small
  - expect_declined_offers: [small]
  - send_offer: large
  - expect_launched_tasks: {db: {agent: large, cpus: 2, mem: 4GiB}}
---
name: a job waits until there is room, and smaller ones pass it
extends: _setup.yaml
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB}
steps:
  - submit: {name: first, cpus: 3, mem: 1GiB}
  - submit: {name: second, cpus: 3, mem: 1GiB}
  - submit: {name: small, cpus: 500m, mem: 1GiB}
  - stabilize
  - expect_launched_tasks: [first, small]
  - send_status: {task: first, state: finished}
  - stabilize
  - expect_launched_tasks: [second]
  - expect_agent: {agent: a1, free: {cpus: 0.5, mem: 6GiB}}
---
name: a job that asks for nothing is refused
extends: _setup.yaml
steps:
  - submit: {name: idle}
  - expect_refused: bad-resources
