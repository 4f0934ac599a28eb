name: batch borrows what prod leaves idle, and preemption gives it back
scheduler:
  capacity:
    preemption: {}
    queues:
      prod: {capacity: 70%}
      batch: {capacity: 30%, max_capacity: 80%}
cluster:
  agents:
    node: {count: 10, cpus: 16, mem: 10GiB}
steps:
  # Submit a workload. Batch grows past its guarantee, up to its maximum.
  - launch_task: {name: etl, count: 100, queue: batch, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_usage: {queue: batch, used: {cpus: 80, mem: 80GiB}, pending: {cpus: 20, mem: 20GiB}}

  # Prod asks for half of the cluster, and gets it.
  - launch_task: {name: web, count: 50, queue: prod, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_killed_tasks: {etl-*: 30}
  - expect_tasks: {web-*: running}

  # Change an entitlement, and see who gets what.
  - set_entitlement: {queue: batch, capacity: 10%, max_capacity: 20%}
  - stabilize
  - expect_usage: {queue: batch, used: {cpus: 20, mem: 20GiB}}
  - expect_queue: {queue: batch, used_capacity: 2}
