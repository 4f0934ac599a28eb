name: a job waits for an offer that fits, over a restart too
extends: _setup.yaml
cluster:
  agents:
    small: {cpus: 1, mem: 8GiB}
    large: {cpus: 8, mem: 8GiB}
steps:
  - submit: {name: db, cpus: 2, mem: 4GiB}
  - send_offer: small
  - expect_declined_offers: [small]
  - restart_scheduler
  - expect_waiting: [db]
  - send_offer: large
  - expect_launched_tasks: {db: {agent: large, cpus: 2, mem: 4GiB}}
  - expect_waiting: []
