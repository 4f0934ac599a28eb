steps:
  - send_offer: a1
  - launch: {name: db, agent: a1, cpus: 1}
  - send_status: {task: db, state: running}
