steps:
  - send_offer: a1
  - accept:
      - reserve: [{cpus: 1, disk: 100}]
      - create: [{disk: 100, volume: v}]
      - launch: [{name: db, reserved: [{cpus: 1}, {disk: 100, volume: v}]}]
  - send_status: {task: db, state: running}
