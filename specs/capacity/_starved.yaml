# b and c fill the cluster, and then a asks for a tenth of it.
steps:
  - launch_task: {name: b, count: 60, queue: b, mem: 1024, cpus: 1}
  - launch_task: {name: c, count: 40, queue: c, mem: 1024, cpus: 1}
  - settle
  - launch_task: {name: a, count: 10, queue: a, mem: 1024, cpus: 1}
