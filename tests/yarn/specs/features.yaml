name: a job stays in ACCEPTED at the master limit, and says so
extends: _halves.yaml
steps:
  - launch_task: {name: first, queue: a, cpus: 1, mem: 2GiB, master: true}
  - launch_task: {name: second, queue: a, cpus: 1, mem: 2GiB, master: true}
  - stabilize
  - expect_tasks: {first: running, second: {why: "*AM resource limit exceeded*"}}
  - send_status: {task: first, state: finished}
  - stabilize
  - expect_tasks: {second: running}
---
name: a user does not get idle capacity past the user limit, and is told so
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.user-limit-factor: 1
steps:
  - launch_task: {name: t, count: 20, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_tasks: {t-*: {state: running, count: 11}, t-19: {why: "*user max-capacity limit*"}}
---
name: a parallel limit holds an application back
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.max-parallel-apps: 1
steps:
  - launch_task: {name: x, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: y, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_tasks: {x: running, y: {why: "*max-parallel-apps*"}}
---
name: placement rules read the user and the groups
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.queue-mappings: u:ann:a,g:ops:b
steps:
  - launch_task: {name: x, user: ann, mem: 1GiB}
  - launch_task: {name: y, user: bo, groups: [ops], mem: 2GiB}
  - expect_usage: {queue: a, pending: {cpus: 1, mem: 1GiB}}
  - expect_usage: {queue: b, pending: {cpus: 1, mem: 2GiB}}
  - launch_task: {name: z, user: cy, mem: 1GiB}
  - expect_refused: unknown-queue
---
name: an ACL admits a group
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.acl.enable: true
      yarn.admin.acl: admin
      yarn.scheduler.capacity.root.acl_submit_applications: " "
      yarn.scheduler.capacity.root.acl_administer_queue: " "
      yarn.scheduler.capacity.root.a.acl_submit_applications: " ops"
steps:
  - launch_task: {name: x, queue: a, cpus: 1, mem: 1GiB, user: ann}
  - expect_refused: refused-by-yarn
  - launch_task: {name: x, queue: a, cpus: 1, mem: 1GiB, user: ann, groups: [ops]}
  - expect_tasks: {x: pending}
---
name: the higher priority goes first
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.cluster.max-application-priority: 10
      yarn.scheduler.capacity.maximum-am-resource-percent: 1
steps:
  - launch_task: {name: low, queue: a, cpus: 1, mem: 1GiB, priority: 1}
  - launch_task: {name: high, queue: a, cpus: 1, mem: 1GiB, priority: 5}
  - heartbeat: n-0
  - expect_launched_tasks: [high]
---
name: an exclusive label keeps others out
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.accessible-node-labels.x.capacity: 100
      yarn.scheduler.capacity.root.a.accessible-node-labels: x
      yarn.scheduler.capacity.root.a.accessible-node-labels.x.capacity: 100
      yarn.scheduler.capacity.root.b.accessible-node-labels: " "
cluster: {agents: {l: {cpus: 8, mem: 10GiB, label: x}}}
steps:
  - launch_task: {name: x, count: 25, queue: b, cpus: 1, mem: 1GiB}
  - launch_task: {name: y, queue: a, cpus: 1, mem: 1GiB, label: x}
  - stabilize
  - expect_tasks: {x-*: {agent: l, count: 0}, y: {agent: l}}
  - launch_task: {name: z, queue: b, cpus: 1, mem: 1GiB, label: x}
  - expect_refused: label-not-accessible
---
name: a label that is not exclusive lends its idle agents
extends: _halves.yaml
scheduler:
  yarn:
    non_exclusive_labels: [x]
    set:
      yarn.scheduler.capacity.root.accessible-node-labels.x.capacity: 100
      yarn.scheduler.capacity.root.a.accessible-node-labels: x
      yarn.scheduler.capacity.root.a.accessible-node-labels.x.capacity: 100
      yarn.scheduler.capacity.root.b.accessible-node-labels: " "
cluster: {agents: {l: {cpus: 8, mem: 10GiB, label: x}}}
steps:
  - launch_task: {name: x, count: 25, queue: b, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_tasks: {x-*: {agent: l, count: 5}}
---
name: GPUs are counted
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.resource-types: yarn.io/gpu
      yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
cluster: {agents: {g: {cpus: 8, mem: 10GiB, gpus: 2}}}
steps:
  - launch_task: {name: t, count: 3, queue: a, cpus: 1, mem: 1GiB, gpus: 1}
  - stabilize
  - expect_tasks: {t-*: {agent: g, gpus: 1, count: 2}, t-2: pending}
---
name: a queue is made for each user
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.auto-create-child-queue.enabled: true
      yarn.scheduler.capacity.root.a.leaf-queue-template.capacity: 50
      yarn.scheduler.capacity.queue-mappings: "u:%user:a.%user"
steps:
  - launch_task: {name: t, user: ann, mem: 1GiB}
  - stabilize
  - expect_usage: {queue: a.ann, used: {cpus: 1, mem: 1GiB}}
---
name: absolute capacities hold
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.capacity: "[memory=4096,vcores=4]"
      yarn.scheduler.capacity.root.b.capacity: "[memory=16384,vcores=12]"
steps:
  - expect_queue: {queue: a, guarantee: {mem: 4GiB}}
---
name: preemption gives a guarantee back
extends: _halves.yaml
steps:
  - launch_task: {name: x, count: 20, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - launch_task: {name: y, count: 10, queue: b, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_tasks: {y-*: {state: running, count: {min: 9}}}
  - expect_killed_tasks: {x-*: {min: 9}}
---
name: a lost agent takes its tasks and its share, and comes back empty
extends: _halves.yaml
steps:
  - launch_task: {name: t, count: 4, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - lose_agent: {agent: n-0, gradually: true}
  - advance: 599s
  - expect_queue: {queue: a, guarantee: {mem: 10GiB}}
  - advance: 1s
  - expect_queue: {queue: a, guarantee: {mem: 5GiB}}
  - expect_tasks: {t-*: {state: lost, count: 2}}
  - return_agent: n-0
  - launch_task: {name: u, count: 2, queue: b, cpus: 1, mem: 1GiB}
  - send_offer: n-0
  - expect_launched_tasks: [u-0, u-1]
---
name: an application is killed at the end of its lifetime
extends: _halves.yaml
scheduler:
  yarn:
    set:
      yarn.scheduler.capacity.root.a.maximum-application-lifetime: 600
steps:
  - launch_task: {name: t, queue: a, cpus: 1, mem: 1GiB}
  - stabilize: {for: 599s}
  - expect_tasks: {t: running}
  - stabilize: {for: 1s}
  - expect_killed_tasks: [t]
---
name: a queue is added and removed
extends: _halves.yaml
steps:
  - add_queue: c
  - set_entitlement: {queues: {b: {capacity: 25%}, c: {capacity: 25%}}}
  - launch_task: {name: t, queue: c, cpus: 1, mem: 1GiB}
  - set_entitlement: {queues: {b: {capacity: 50%}, c: {capacity: 0}}}
  - remove_queue: c
  - expect_refused: has-applications
  - kill_task: t
  - remove_queue: c
  - launch_task: {name: u, queue: c, cpus: 1, mem: 1GiB}
  - expect_refused: unknown-queue
---
name: a refresh takes the place of the queue file, and keeps the rest
extends: _halves.yaml
steps:
  - launch_task: {name: x, count: 20, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - refresh_queues: _proposed.xml
  - expect_queue: {queue: a, capacity: 20%}
  - launch_task: {name: y, count: 16, queue: b, cpus: 1, mem: 1GiB}
  - stabilize
  - expect_tasks: {y-*: {state: running, count: {min: 15}}}
  - refresh_queues: {set: {yarn.scheduler.capacity.root.a.capacity: 30}}
  - expect_refused: bad-sum
  - expect_queue: {queue: a, capacity: 20%}
---
name: the books hold under exploration
extends: _halves.yaml
explore:
  runs: 10
  actions: [{kill_task: x-0}, {launch_task: {name: z, count: 3, queue: b, cpus: 1, mem: 1GiB}}]
steps:
  - launch_task: {name: x, count: 12, queue: a, cpus: 1, mem: 1GiB}
  - launch_task: {name: y, count: 12, queue: b, cpus: 1, mem: 1GiB}
  - expect_no_violation
