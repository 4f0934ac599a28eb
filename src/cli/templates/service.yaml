name: a failed task comes back on its volume
scheduler:
  service:
    pods:
      db:
        count: 1
        tasks:
          server: {cpus: 1, mem: 1GiB, volume: 10GiB}
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 100GiB}
steps:
  - stabilize
  - expect_plan: {plan: deploy, status: complete}
  - send_status: {task: db-0-server, state: failed}
  - stabilize
  - expect_launched_tasks: {db-0-server: {agent: a1}}
  - expect_tasks: {db-0-server: running}
