name: shares with more digits than any integer holds stay exact
scheduler:
  capacity:
    preemption: {}
    queues:
      a:
        capacity: &tiny 0.0000000000000000000000001
        queues:
          b:
            capacity: *tiny
            queues:
              c: {capacity: *tiny, user_limit_factor: 1}
              d: {capacity: 0.0000000000000000000000002}
cluster:
  agents:
    n0: {cpus: 8, mem: 4GiB}
steps:
  - launch_task: {name: c, count: 4, queue: a.b.c, cpus: 1, mem: 1GiB}
  - launch_task: {name: d, count: 2, queue: a.b.d, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_placements: {tasks: {in_order: [d-0, c-0, d-1]}}
  - expect_launched_tasks: 3
---
name: the largest amounts are shared out exactly
scheduler:
  capacity:
    queues:
      a: {capacity: 1/3, max_capacity: 1/3}
cluster:
  agents:
    n: {count: 3, cpus: 8, mem: 8PiB}
steps:
  - launch_task: {name: w, count: 3, queue: a, cpus: 1, mem: 4PiB}
  - settle
  - expect_launched_tasks: [w-0, w-1]
  - expect_queue: {queue: a, limit: {mem: 8PiB}, used_capacity: 1}
---
name: a healthy cluster idles for a month, and takes work afterwards
scheduler: {capacity: {queues: {a: {capacity: 1}}}}
cluster: {agents: {n: {count: 20, cpus: 4, mem: 8GiB}}}
steps:
  - finish_after: {job-0: 20d}
  - launch_task: {name: job, count: 21, queue: a, cpus: 3, mem: 1GiB}
  - stabilize: {for: 30d}
  - expect_tasks: {job-0: finished, job-20: running}
