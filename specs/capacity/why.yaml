name: a task says that it waits for <cause>
scheduler:
  capacity:
    queues:
      a: {capacity: 25%, max_capacity: 25%, max_am_share: 0.5}
      b: {capacity: 25%, user_limit_factor: 1}
      c: {capacity: 50%}
cluster: {agents: {a1: {cpus: 8, mem: 8GiB}}}
cases:
  - cause: its queue's limit
    first: {name: first, queue: a, mem: 2GiB}
    second: {name: second, queue: a, mem: 1GiB}
    why: "queue a uses {mem: 2GiB} of its limit of {mem: 2GiB}, and the task needs {mem: 1GiB}"
  - cause: its user's limit
    first: {name: first, queue: b, mem: 3GiB}
    second: {name: second, queue: b, mem: 1GiB}
    why: "user default uses {mem: 3GiB} in queue b, above the user limit of {mem: 2GiB}"
  - cause: the limit on masters
    first: {name: first, queue: a, mem: 1GiB, master: true}
    second: {name: second, queue: a, mem: 1GiB, master: true}
    why: "*the masters of queue a use {mem: 1GiB} of a limit of {mem: 1GiB}*"
  - cause: a larger agent
    first: {name: first, queue: c, mem: 1GiB}
    second: {name: second, queue: c, mem: 9GiB}
    why: "no agent is large enough for {mem: 9GiB}"
  - cause: room
    first: {name: first, queue: c, mem: 7GiB}
    second: {name: second, queue: a, mem: 2GiB}
    why: "no agent has offered {mem: 2GiB} free"
steps:
  - launch_task: <first>
  - stabilize
  - launch_task: <second>
  - stabilize
  - expect_tasks: {first: running, second: {state: pending, why: <why>}}
---
name: the tasks of a finished application are no longer pending
extends: _halves.yaml
steps:
  - launch_task: {name: w, count: 2, queue: a, app: x, mem: 1GiB}
  - expect_tasks: {w-*: pending}
  - finish_app: x
  - expect_tasks: {w-0: killed, w-*: {state: pending, count: 0}}
---
name: limits follow an agent that changes, to the byte
scheduler: {capacity: {queues: {a: {capacity: 50%, max_capacity: 50%}, b: {capacity: 50%}}}}
cluster: {agents: {a1: {mem: 2000000000B}}}
steps:
  - launch_task: {name: w, count: 3, queue: a, mem: 1000000000B}
  - stabilize
  - expect_tasks: {w-*: {state: running, count: 1}}
  - change_agent: {agent: a1, mem: 5999999998B}
  - stabilize
  - expect_queue: {queue: a, limit: {mem: 2999999999B}}
  - expect_usage: {queue: a, used: {mem: 2000000000B}}
