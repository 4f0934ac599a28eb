# Work arrives and ends while entitlements change and things go wrong. The invariants `usage-drift` and
# `over-entitlement` check the ledger and the limits after every move.
name: the capacity scheduler survives faults
tags: [explore]
scheduler:
  capacity:
    calculator: dominant
    reservations: true
    preemption: {}
    queues:
      prod:
        capacity: 50%
        max_capacity: 75%
        labels: {fast: {capacity: 50%, max_capacity: 50%}}
        queues:
          web: {capacity: 50%, labels: {fast: {capacity: 1}}}
          db: {capacity: 50%}
      batch: {capacity: 50%, max_capacity: 50%}
cluster:
  agents:
    n: {count: 4, cpus: 16, mem: 4GiB, disk: 10GiB}
    fast: {cpus: 4, mem: 16GiB, label: fast}
steps:
  - launch_task: {name: web, count: 3, queue: prod.web, cpus: 1, mem: 1GiB}
  - launch_task: {name: job, count: 5, queue: batch, app: nightly, cpus: 1, mem: 1GiB}
explore:
  faults:
    [task_failed, task_finished, agent_lost, offer_rescinded, scheduler_restarted, call_dropped, master_failover,
     scheduler_crashed, message_delayed, message_repeated]
  actions:
    - launch_task: {name: db, queue: prod.db, cpus: 2, mem: 2GiB, volume: 1GiB}
    - launch_task: {name: big, queue: batch, app: report, cpus: 1, mem: 4GiB}
    - launch_task: {name: api, count: 3, queue: prod.web, label: fast, cpus: 1, mem: 1GiB}
    - kill_task: web-0
    - finish_app: nightly
    - finish_app: report
    - set_entitlement: {queue: prod.web, capacity: 0, max_capacity: 0}
    - set_entitlement: {queue: prod.web, capacity: 50%, max_capacity: 100%}
    - heartbeat: n-0
  eventually:
    - expect_tasks: {"*": {state: [staging, starting, killing, unreachable], count: 0}}
    - expect_agent: {agent: n-*, reserved: {mem: {max: 2GiB}}}
