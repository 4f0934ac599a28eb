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
  - launch_task: {name: db, queue: a, cpus: 2, mem: 4GiB, volume: 10GiB}
  - send_offer: a1
  - expect_launched_tasks: [db]
  - expect_usage: {queue: a, used: {cpus: 2, mem: {min: 4GiB}}}
  - send_status: {task: db, state: finished}
  - send_offer: a1
  - expect_unreserved_tasks: [db]
  - expect_usage: {queue: a, used: {}}
