name: an application waits while its user's masters are at their limit
description: After YARN's TestApplicationLimits.testAMResourceLimit.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a: {capacity: 0.1, min_user_share: 0.5, user_limit_factor: 5}
      b: {capacity: 0.9}
cluster:
  agents:
    n0: {mem: 81920, cpus: 16}
steps:
  - expect_queue: {queue: a, am_limit: {mem: 8192}}
  - launch_task: {name: m1, app: app1, master: true, user: u0, queue: a, mem: 2048, cpus: 1}
  - launch_task: {name: m2, app: app2, master: true, user: u0, queue: a, mem: 2048, cpus: 1}
  - expect_app: {app: app1, state: active}
  - expect_app: {app: app2, state: active}
  - expect_usage: {queue: a, am_used: {mem: 4096, cpus: 2}}
  - expect_user: {queue: a, user: u0, am_limit: {mem: 4096}}

  - launch_task: {name: m3, app: app3, master: true, user: u1, queue: a, mem: 2048, cpus: 1}
  - expect_app: {app: app1, state: active}
  - expect_app: {app: app2, state: active}
  - expect_app: {app: app3, state: active}
  - expect_usage: {queue: a, am_used: {mem: 6144, cpus: 3}}
  - expect_user: {queue: a, user: u1, am_limit: {mem: 2048}}

  - launch_task: {name: m4, app: app4, master: true, user: u1, queue: a, mem: 2048, cpus: 1}
  - expect_app: {app: app4, state: waiting}
  - expect_usage: {queue: a, am_used: {mem: 6144, cpus: 3}, pending: {mem: 8192, cpus: 4}}

  - finish_app: app3
  - expect_app: {app: app3, state: finished}
  - expect_app: {app: app4, state: active}
  - expect_usage: {queue: a, am_used: {mem: 6144, cpus: 3}, pending: {mem: 6144, cpus: 3}}
---
name: a blocked master does not block a smaller one, and a new agent lets it in
extends: _halves.yaml
steps:
  - launch_task: {name: m1, app: first, master: true, queue: a, cpus: 1, mem: 2GiB}
  - launch_task: {name: m2, app: large, master: true, queue: a, cpus: 1, mem: 3GiB}
  - launch_task: {name: worker, app: large, cpus: 1, mem: 1GiB}
  - launch_task: {name: m3, app: small, master: true, queue: a, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: [m1, m3]
  - expect_app: {app: large, state: waiting, pending: 2}
  - add_agent: {name: a3, cpus: 8, mem: 32GiB}
  - expect_app: {app: large, state: active}
  - heartbeat: a3
  - expect_launched_tasks: {m2: {agent: a3}}
---
name: the first master of a queue is let in whatever its size
extends: _halves.yaml
steps:
  - launch_task: {name: m, app: etl, master: true, queue: a, cpus: 1, mem: 8GiB}
  - expect_queue: {queue: a, am_limit: {mem: 3276.8}}
  - expect_app: {app: etl, state: active}
---
name: a named application outlives its tasks, and one without a name ends with them
extends: _halves.yaml
steps:
  - launch_task: {name: m1, app: etl, master: true, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: m2, master: true, queue: b, cpus: 1, mem: 1GiB}
  - settle
  - expect_launched_tasks: {m1: {agent: a1}, m2: {agent: a2}}
  - send_status: {task: m*, state: finished}
  - expect_app: {app: etl, state: active, launched: 0}
  - expect_usage: {queue: a, used: {}, am_used: {cpus: 1, mem: 1GiB}}
  - expect_usage: {queue: b, used: {}, am_used: {}}
