name: a finished task gives its reservation back
scheduler:
  capacity:
    queues:
      a: {capacity: 50%}
      b: {capacity: 50%}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB, disk: 100GiB}
steps:
  - send_offer: a1
  - launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB, volume: 10GiB}
  - expect_launched_tasks: [db]
  - send_status: {task: db, state: finished}
  - send_offer: a1
  - expect_unreserved_tasks: [db]
  - set_entitlement: {queue: a, capacity: 25%, max_capacity: 50%}
  - expect_queue: {queue: a, capacity: 0.25, max_capacity: 0.5}
