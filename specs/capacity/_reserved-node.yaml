# n0 is half full, and is reserved for a task that needs all of it.
steps:
  - launch_task: {name: small, count: 2, user: u0, queue: a, mem: 1024, cpus: 1}
  - launch_task: {name: large, user: u1, queue: a, mem: 4096, cpus: 1}
  - heartbeat: n0
  - heartbeat: n0
  - expect_usage: {queue: a, used: {mem: 2048, cpus: 2}, reserved: {}, pending: {mem: 4096, cpus: 1}}
  - expect_agent: {agent: n0, free: {mem: 2048, cpus: 14}}
  - heartbeat: n0
  - expect_node: {agent: n0, reserved_for: [large]}
  - expect_usage: {queue: a, used: {mem: 6144, cpus: 3}, reserved: {mem: 4096, cpus: 1}, pending: {mem: 4096, cpus: 1}}
  - expect_agent: {agent: n0, free: {mem: 2048, cpus: 14}}
