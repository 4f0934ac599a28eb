name: 1 the default plan deploys one instance after another
extends: _hello-world.yaml
steps:
  - include: _deploy.yaml
  - expect_known_tasks: {deployed: true}
---
name: 2 ids start with the service's name
extends: _hello-world.yaml
scheduler: {service: {name: <name>}}
cases:
  - {name: /path/to/namespace, prefix: path.to.namespace}
  - {name: test-namespace, prefix: test-namespace}
  - {name: hello-world, prefix: hello-world}
steps:
  - include: _deploy.yaml
  - expect_known_tasks: {tasks: [hello-0-server, world-0-server, world-1-server], configurations: 1}
  - expect_pod: {pod: hello-0, ids: [<prefix>__hello-0-server__*], executors: [<prefix>__*]}
  - expect_pod: {pod: world-0, ids: [<prefix>__world-0-server__*], executors: [<prefix>__*]}
  - expect_pod: {pod: world-1, ids: [<prefix>__world-1-server__*], executors: [<prefix>__*]}
---
name: 3 the update plan takes over once the service has been deployed
extends: _simple.yaml
scheduler:
  service:
    plans:
      deploy: {strategy: parallel, phases: {hello-deploy: {pod: hello}}}
      update: {strategy: serial, phases: {hello-update: {pod: hello}}}
steps:
  - expect_reconciled: implicit
  - expect_plan: {plan: deploy, phase: hello-deploy, steps: {"hello-0:[server]": pending}}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_plan: {plan: deploy, phase: hello-deploy, statuses: [starting]}
  - expect_calls: {revive: 1, suppress: 0}

  - restart_scheduler # before the task runs, so the step starts over
  - expect_reconciled: [hello-0-server]
  - expect_reconciled: implicit
  - expect_known_tasks: {deployed: false}
  - send_status: {task: hello-0-server, state: running}
  - expect_plan: {plan: deploy, phase: hello-deploy, statuses: [pending]}
  - send_offer: a2
  - expect_killed_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_plan: {plan: deploy, phase: hello-deploy, statuses: [starting]}
  - send_status: {task: hello-0-server, state: running}
  - expect_plan: {plan: deploy, phase: hello-deploy, statuses: [complete]}
  - expect_plans: {incomplete: []}
  - expect_suppressed: false
  - send_offer: a2
  - expect_declined_offers: [a2]
  - expect_calls: {suppress: 1}

  - restart_scheduler
  - expect_reconciled: [hello-0-server]
  - expect_reconciled: implicit
  - expect_known_tasks: {deployed: true}
  - send_offer: a2
  - expect_declined_offers: [a2]
  - expect_calls: {suppress: 1}
  - expect_plan: {plan: deploy, phase: hello-update, steps: {"hello-0:[server]": complete}}
  - expect_plans: {all: [deploy, recovery], incomplete: []}
---
name: 15 and 16 only a task that was ready counts as deployed after a restart
extends: _hello-world.yaml
cases:
  - {ready: false, before: started, offer: a3, after: pending}
  - {ready: true, before: complete, offer: a2, after: complete} # world-1 cannot share a2
steps:
  - include: _launch-world.yaml
  - expect_plan: {plan: deploy, steps: {"world-0:[server]": starting}}
  - send_status: {task: world-0-server, state: running, ready: <ready>}
  - expect_plan: {plan: deploy, steps: {"world-0:[server]": <before>}}
  - send_offer: <offer>
  - expect_declined_offers: [<offer>]
  - restart_scheduler
  - expect_reconciled: [hello-0-server, world-0-server]
  - expect_plan: {plan: deploy, steps: {"world-0:[server]": <after>}}
