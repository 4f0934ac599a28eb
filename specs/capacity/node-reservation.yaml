name: a task reserves a node, and is placed once the node has emptied
description: After YARN's TestLeafQueue.testReservation.
tags: [yarn]
extends: _reserving.yaml
steps:
  - include: _reserved-node.yaml
  - send_status: {task: small-0, state: finished}
  - heartbeat: n0
  - expect_usage: {queue: a, used: {mem: 5120, cpus: 2}, reserved: {mem: 4096, cpus: 1}, pending: {mem: 4096, cpus: 1}}
  - expect_agent: {agent: n0, free: {mem: 3072, cpus: 15}}
  - send_status: {task: small-1, state: finished}
  - heartbeat: n0
  - expect_launched_tasks: {large: {agent: n0}}
  - expect_usage: {queue: a, used: {mem: 4096, cpus: 1}, reserved: {}, pending: {}}
  - expect_agent: {agent: n0, free: {cpus: 15}}
---
name: another node with room takes a task that holds a reservation
tags: [yarn]
extends: _reserving.yaml
steps:
  - include: _reserved-node.yaml
  - heartbeat: n1
  - expect_launched_tasks: {large: {agent: n1}}
  - expect_usage: {queue: a, used: {mem: 6144, cpus: 3}, reserved: {}, pending: {}}
  - expect_node: {agent: n0, reserved_for: []}
---
name: a reserved node takes its own task past a lowered limit, and no other task
extends: _reserving.yaml
steps:
  - include: _reserved-node.yaml
  - launch_task: {name: other, queue: b, mem: 1024, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: []
  - set_entitlement: {queue: a, capacity: 0, max_capacity: 0}
  - send_status: {task: small-*, state: finished}
  - heartbeat: n0
  - expect_launched_tasks: [large]
---
name: a reservation survives a restart, and goes with its node
extends: _reserving.yaml
steps:
  - include: _reserved-node.yaml
  - restart_scheduler
  - expect_node: {agent: n0, reserved_for: [large]}
  - lose_agent: n0
  - expect_usage: {queue: a, used: {}, reserved: {}, pending: {mem: 4096, cpus: 1}}
---
name: finishing an application releases the node that it had reserved
extends: _yarn.yaml
scheduler:
  capacity:
    reservations: true
    queues:
      a: {capacity: 1}
cluster:
  agents:
    n0: {mem: 4096, cpus: 16}
    n1: {mem: 4096, cpus: 16}
steps:
  - launch_task: {name: small, queue: a, mem: 1024, cpus: 1}
  - heartbeat: n0
  - expect_launched_tasks: [small]
  - launch_task: {name: large, app: second, queue: a, mem: 4096, cpus: 1}
  - heartbeat: n0
  - expect_node: {agent: n0, reserved_for: [large]}
  - finish_app: second
  - expect_usage: {queue: a, used: {mem: 1024, cpus: 1}, reserved: {}, pending: {}}
  - expect_node: {agent: n0, reserved_for: []}
