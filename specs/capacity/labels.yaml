name: a task runs only in the partition that it names, under that partition's limits
description: After YARN's TestNodeLabelContainerAllocation.testContainerAllocateWithLabels.
tags: [yarn]
extends: _yarn.yaml
scheduler:
  capacity:
    queues:
      a:
        capacity: 0.1
        max_capacity: 0.15
        accessible_labels: [x]
        labels: {x: {capacity: 1}}
        queues:
          a1: {capacity: 1, labels: {x: {capacity: 1}}}
      b:
        capacity: 0.2
        accessible_labels: [y]
        labels: {y: {capacity: 1}}
        queues:
          b1: {capacity: 1, labels: {y: {capacity: 1}}}
      c:
        capacity: 0.7
        max_capacity: 0.7
        accessible_labels: []
        queues:
          c1: {capacity: 1}
cluster:
  agents:
    n0: {mem: 8000, cpus: 16, label: x}
    n1: {mem: 8000, cpus: 16, label: y}
    n2: {mem: 8000, cpus: 16}
steps:
  - launch_task: {name: master-a, app: A, master: true, queue: a.a1, mem: 200, cpus: 1}
  - launch_task: {name: task-a, app: A, label: x, mem: 1024, cpus: 1}
  - launch_task: {name: master-b, app: B, master: true, queue: b.b1, mem: 200, cpus: 1}
  - launch_task: {name: task-b, app: B, label: y, mem: 1024, cpus: 1}
  - launch_task: {name: master-c, app: C, master: true, queue: c.c1, mem: 200, cpus: 1}
  - launch_task: {name: task-c, app: C, mem: 1024, cpus: 1}
  # No task goes before its master, though its own node is free.
  - heartbeat: n0
  - expect_launched_tasks: []
  - settle
  - expect_launched_tasks:
      master-a: {agent: n2, mem: 1024, cpus: 1}
      master-b: {agent: n2}
      master-c: {agent: n2}
      task-a: {agent: n0}
      task-b: {agent: n1}
      task-c: {agent: n2}
  - expect_usage: {queue: a.a1, used: {mem: 1024, cpus: 1}}
  - expect_usage: {queue: b.b1, used: {mem: 1024, cpus: 1}}
  - expect_usage: {queue: c.c1, used: {mem: 2048, cpus: 2}}
  - expect_usage: {queue: root, used: {mem: 4096, cpus: 4}}
  - expect_usage: {queue: root, label: x, used: {mem: 1024, cpus: 1}}
  - expect_usage: {queue: root, label: y, used: {mem: 1024, cpus: 1}}

  - launch_task: {name: plain, app: A, mem: 1024, cpus: 1}
  - launch_task: {name: more, count: 7, app: A, label: x, mem: 1024, cpus: 1}
  - settle
  - expect_launched_tasks: {more-*: 6}
  - expect_tasks: {more-*: {agent: n0, count: 6}}
  - expect_queue: {queue: a.a1, limit: {mem: 1024}}
  - expect_usage: {queue: a.a1, used: {mem: 1024, cpus: 1}, pending: {mem: 1024, cpus: 1}}
  - expect_usage: {queue: a.a1, label: x, used: {mem: 7168, cpus: 7}, pending: {mem: 1024, cpus: 1}}
  - launch_task: {name: stray, queue: a.a1, label: y, mem: 1024, cpus: 1}
  - expect_refused: label-not-accessible
