name: a task reserves one agent, and only one that could hold it
extends: ../_reserving.yaml
cluster: {agents: {tiny: {mem: 2048, cpus: 16}}}
steps:
  - launch_task: {name: small, count: 2, queue: b, mem: 1024, cpus: 1}
  - settle
  - launch_task: {name: large, queue: b, mem: 4096, cpus: 1}
  - heartbeat: tiny
  - expect_node: {agent: tiny, reserved_for: []}
  - settle
  - expect_node: {agent: n0, reserved_for: [large]}
  - expect_node: {agent: n1, reserved_for: []}
  - expect_tasks: {large: {why: "it has reserved n0*"}}
  - send_status: {task: small-1, state: finished}
  - heartbeat: tiny
  - heartbeat: n1
  - expect_launched_tasks: {large: {agent: n1}}
---
name: a task that its queue's limit does not admit reserves nothing
extends: ../_reserving.yaml
steps:
  - set_entitlement: {queue: a, max_capacity: 0.5}
  - launch_task: {name: small, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: large, queue: a, mem: 4096, cpus: 1}
  - heartbeat: n0
  - heartbeat: n0
  - expect_node: {agent: n0, reserved_for: []}
---
name: another agent tests the limits as if the reservation were dropped
extends: ../_reserving.yaml
cases:
  - {max: 0.75, launched: [large]}
  - {max: 0.74, launched: []}
steps:
  - launch_task: {name: small, count: 2, user: u0, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: large, user: u1, queue: a, mem: 4096, cpus: 1}
  - send_offer: n0
  - set_entitlement: {queue: a, max_capacity: <max>}
  - heartbeat: n1
  - expect_launched_tasks: <launched>
---
name: a reservation is dropped when <cause>, and the held offer serves another task
extends: ../_reserving.yaml
cases:
  - {cause: its task is withdrawn, step: {kill_task: large}}
  - {cause: another agent takes its task, step: {send_offer: n1}}
steps:
  - launch_task: {name: small, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n0
  - launch_task: {name: large, queue: b, mem: 4096, cpus: 1}
  - send_offer: n0
  - launch_task: {name: other, queue: b, mem: 1024, cpus: 1}
  - expect_launched_tasks: []
  - <step>
  - expect_tasks: {other: {state: staging, agent: n0}}
  - expect_usage: {queue: b, reserved: {}}
---
name: a held offer is reserved for a task that comes later
extends: ../_reserving.yaml
steps:
  - launch_task: {name: small, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n0
  - send_offer: n0
  - launch_task: {name: large, queue: b, mem: 4096, cpus: 1}
  - expect_node: {agent: n0, reserved_for: [large]}
---
name: a reservation is dropped if its agent becomes too small for the task
extends: ../_reserving.yaml
cases:
  - {mem: 4095, reserved_for: []}
  - {mem: 5120, reserved_for: [large]}
steps:
  - launch_task: {name: small, count: 2, queue: b, mem: 1024, cpus: 1}
  - launch_task: {name: large, queue: b, mem: 4096, cpus: 1}
  - send_offer: n0
  - change_agent: {agent: n0, mem: <mem>}
  - expect_node: {agent: n0, reserved_for: <reserved_for>}
---
name: after a restart, an agent is reserved for its present task and not for that of a finished application
extends: ../_reserving.yaml
steps:
  - launch_task: {name: small, app: kept, queue: b, mem: 1024, cpus: 1}
  - launch_task: {name: gone, app: over, queue: b, mem: 4096, cpus: 1}
  - send_offer: n0
  - finish_app: over
  - launch_task: {name: large, app: kept, mem: 4096, cpus: 1}
  - heartbeat: n0
  - restart_scheduler
  - expect_node: {agent: n0, reserved_for: [large]}
  - expect_app: {app: over, state: finished, pending: 0}
---
name: a task with `reserve` runs on a reservation, which is kept while it runs and released when it has ended
extends: ../_halves.yaml
cases:
  - {volume: null, size: {cpus: 1, mem: 1GiB, disk: 2GiB}, volumes: 0}
  - {volume: 3GiB, size: {cpus: 1, mem: 1GiB, disk: 5GiB}, volumes: 1}
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, disk: 2GiB, reserve: true, volume: <volume>}
  - stabilize
  - expect_tasks: {db: {state: running, reserved: <size>}}
  - expect_agent: {agent: a1, reserved: <size>, volumes: <volumes>}
  - send_status: {task: db, state: finished}
  - stabilize
  - expect_agent: {agent: a1, reserved: {}, volumes: 0}
---
name: the reservation of a task that ended during a failover is released
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, reserve: true}
  - send_offer: a1
  - disconnect
  - send_status: {task: db, state: finished}
  - reconnect
  - stabilize
  - expect_unreserved_tasks: [db]
---
name: the reservations of others are neither used nor released
extends: ../_halves.yaml
cluster: {agents: {a1: {reserved: [{owner: static, cpus: 3}, {owner: other, labels: {for: them}, cpus: 4}]}}}
steps:
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - expect_launched_tasks: [w-0]
  - expect_calls: {unreserve: 0}
---
name: another agent tests the user limit too
extends: ../_reserving.yaml
scheduler: {capacity: {queues: {b: {min_user_share: 0.1}}}}
steps:
  - launch_task: {name: small, count: 3, user: u0, queue: b, mem: 1024, cpus: 1}
  - launch_task: {name: large, user: u0, queue: b, mem: 4096, cpus: 1}
  - send_offer: n0
  - expect_node: {agent: n0, reserved_for: [large]}
  - launch_task: {name: other, user: u1, queue: b, mem: 8192, cpus: 1}
  - heartbeat: n1
  - expect_launched_tasks: []
---
name: a reservation for a launch that the scheduler does not know is released
extends: ../_halves.yaml
cluster: {agents: {a1: {reserved: [{owner: self, labels: {capacity-task: "ghost#9"}, cpus: 1}]}}}
steps:
  - send_offer: a1
  - expect_agent: {agent: a1, reserved: {}}
---
name: a held offer that overtook the end of its task is released when the news comes
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB, reserve: true}
  - send_offer: a1
  - drop_calls: {acknowledge: 1}
  - send_status: {task: db, state: running}
  - send_status: {task: db, state: finished} # waits for the lost acknowledgement, which is made up for after 10 s
  - advance: 9s
  - send_offer: a1
  - expect_unreserved_tasks: []
  - advance: 1s
  - expect_unreserved_tasks: [db]
