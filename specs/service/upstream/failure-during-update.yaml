name: 11 pods that fail during an update recover on the old configuration, and are updated in their turn
extends: _hello-world.yaml
steps:
  - include: _deploy.yaml
  - send_status: {task: world-0-server, state: failed}
  - expect_calls: {revive: 0}
  - advance: 5s
  - expect_plan: {plan: recovery, steps: {"world-0:[server]": prepared}}

  - restart_scheduler:
      change:
        pods:
          hello: {tasks: {server: {env: {SLEEP_DURATION: 2000}}}}
          world: {tasks: {server: {env: {SLEEP_DURATION: 2000}}}}
  - expect_reconciled: [hello-0-server, world-1-server]
  - send_status: {task: world-1-server, state: failed}
  - advance: 5s
  - expect_calls: {revive: 1}
  - expect_killed_tasks: [hello-0-server]
  - include: {file: _plans.yaml, with: {deploy: [prepared, pending, pending], w0: prepared, w1: prepared}}

  # The deploy plan owns hello-0, so its failure is no new work.
  - send_status: {task: hello-0-server, state: failed}
  - advance: 5s
  - expect_calls: {revive: 0, kill: 0}

  - replace_pod: world-0
  - expect_killed_tasks: [world-0-server]
  - advance: 5s
  - expect_calls: {revive: 1, kill: 0}
  - include: {file: _plans.yaml, with: {deploy: [prepared, pending, pending], w0: prepared, w1: prepared}}
  - send_offer: a4
  - expect_launched_tasks: {world-0-server: {env: {SLEEP_DURATION: 1000}}}
  - expect_plan: {plan: recovery, steps: {"world-0:[server]": starting}}
  - send_offer: a2
  - expect_calls: {destroy: 2, unreserve: 7}
  - expect_agent: {agent: a2, reserved: {}}
  - send_status: {task: world-0-server, state: running, ready: true}
  - include: {file: _plans.yaml, with: {deploy: [prepared, pending, pending], w0: complete, w1: prepared}}

  - send_offer: a1
  - expect_launched_tasks: {hello-0-server: {env: {SLEEP_DURATION: 2000}}}
  - expect_plan: {plan: deploy, steps: {"hello-0:[server]": starting}}
  - send_status: {task: hello-0-server, state: running}
  - include: {file: _plans.yaml, with: {deploy: [complete, pending, pending], w0: complete, w1: prepared}}

  - include: {file: _update-world.yaml, with: {pod: world-0, agent: a4}}
  - include: {file: _plans.yaml, with: {deploy: [complete, complete, pending], w0: complete, w1: prepared}}

  # The recovery plan owns world-1, so the deploy plan waits for it.
  - advance: 5s
  - expect_killed_tasks: []
  - send_offer: a3
  - expect_launched_tasks: {world-1-server: {env: {SLEEP_DURATION: 1000}}}
  - expect_plan: {plan: recovery, steps: {"world-1:[server]": starting}}
  - send_status: {task: world-1-server, state: running, ready: true}
  - include: {file: _plans.yaml, with: {deploy: [complete, complete, pending], w0: complete, w1: complete}}

  - include: {file: _update-world.yaml, with: {pod: world-1, agent: a3}}
  - include: {file: _plans.yaml, with: {deploy: [complete, complete, complete], w0: complete, w1: complete}}
