# Ports of `CustomStepsTest` in dcos-commons.
name: a serial phase takes one group at a time, and finishes an instance before the next
extends: _three-tasks.yaml
scheduler: {service: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[first], <then>]}}}}}}
cases:
  - {then: [second], of_0: [hello-0-second], of_1: [hello-1-second]}
  - {then: [second, third], of_0: [hello-0-second, hello-0-third], of_1: [hello-1-second, hello-1-third]}
steps:
  - send_offer: [a1, a2, a3]
  - expect_launched_tasks: {hello-0-first: {agent: a1}}
  - expect_declined_offers: [a2, a3]
  - expect_known_tasks: [hello-0-first, hello-0-second, hello-0-third]
  - expect_agent: {agent: a1, reserved: {cpus: 0.4, mem: 788, disk: 256}} # for all three
  - send_offer: a1
  - expect_declined_offers: [a1]
  - send_status: {task: hello-0-first, state: running}
  - send_offer: [a2, a3] # the next group needs the instance's own reservations
  - expect_declined_offers: [a2, a3]
  - send_offer: a1
  - expect_launched_tasks: <of_0>
  - expect_calls: {reserve: 0}
  - expect_pod: {pod: hello-0, executors: 1}
  - send_offer: a4
  - expect_declined_offers: [a4]
  - send_status: {task: hello-0-*, state: running}

  - send_offer: [a2, a3]
  - expect_launched_tasks: {hello-1-first: {agent: a2}}
  - send_status: {task: hello-1-first, state: running}
  - send_offer: a2
  - expect_launched_tasks: <of_1>
  - expect_pod: {pod: hello-1, executors: 1}
  - send_status: {task: hello-1-*, state: running}
  - expect_plans: {incomplete: []}
---
name: a serial phase waits for every task of a group
extends: _three-tasks.yaml
scheduler: {service: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[first, second]]}}}}}}
steps:
  - send_offer: [a1, a2, a3]
  - expect_launched_tasks: [hello-0-first, hello-0-second]
  - expect_calls: {accept: 1}
  - send_status: {task: hello-0-first, state: running}
  - send_offer: a4
  - expect_declined_offers: [a4]
  - send_status: {task: hello-0-second, state: running}
  - send_offer: [a2, a3]
  - expect_launched_tasks: [hello-1-first, hello-1-second]
  - send_status: {task: hello-1-*, state: running}
  - expect_pod: {pod: hello-1, executors: 1}
  - expect_plans: {incomplete: []}
---
name: in a parallel phase each instance goes through its groups by itself
extends: _three-tasks.yaml
scheduler: {service: {plans: {deploy: {phases: {hello: {pod: hello, strategy: parallel, steps: [[first], <then>]}}}}}}
cases:
  - {then: [second], of_0: [hello-0-second], of_1: [hello-1-second]}
  - {then: [second, third], of_0: [hello-0-second, hello-0-third], of_1: [hello-1-second, hello-1-third]}
steps:
  - send_offer: [a1, a2, a3]
  - expect_launched_tasks: {hello-0-first: {agent: a1}, hello-1-first: {agent: a2}}
  - expect_calls: {accept: 2}
  - send_status: {task: hello-1-first, state: running}
  - send_offer: [a1, a2]
  - expect_launched_tasks: <of_1>
  - expect_declined_offers: [a1]
  - send_status: {task: hello-0-first, state: running}
  - send_offer: a1
  - expect_launched_tasks: <of_0>
  - send_status: {task: hello-*, state: running}
  - expect_pod: {pod: hello-0, executors: 1}
  - expect_pod: {pod: hello-1, executors: 1}
  - expect_plans: {incomplete: []}
---
name: a parallel phase with one group launches everything from one batch of offers
extends: _three-tasks.yaml
scheduler: {service: {plans: {deploy: {phases: {hello: {pod: hello, strategy: parallel, steps: [[first, second]]}}}}}}
steps:
  - send_offer: [a1, a2, a3]
  - expect_launched_tasks: [hello-0-first, hello-0-second, hello-1-first, hello-1-second]
  - expect_calls: {accept: 2}
  - expect_pod: {pod: hello-0, executors: 1}
  - expect_pod: {pod: hello-1, executors: 1}
  - send_status: {task: hello-*, state: running}
  - expect_plans: {incomplete: []}
---
name: a step that names an unknown task stops the scheduler from starting
extends: _three-tasks.yaml
scheduler: {service: {plans: {deploy: {phases: {hello: {pod: hello, steps: [[first], [fourth]]}}}}}}
steps:
  - expect_refused: unknown-task
