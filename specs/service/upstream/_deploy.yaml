# Deploys hello-0 on a1, world-0 on a2 and world-1 on a3, and leaves a4 spare.
steps:
  - include: _launch-world.yaml
  - send_status: {task: world-0-server, state: running, ready: false}
  - send_offer: a3 # world-1 waits until world-0 is ready
  - expect_declined_offers: [a3]
  - expect_calls: {revive: 0, suppress: 0}
  - send_status: {task: world-0-server, state: running, ready: true}
  - send_offer: a2 # world-0 has this hostname
  - expect_declined_offers: [a2]
  - send_offer: a3
  - expect_launched_tasks: [world-1-server]
  - expect_calls: {revive: 1, suppress: 0}
  - send_status: {task: world-1-server, state: running, ready: true}
  - send_offer: a4 # nothing is left to do
  - expect_declined_offers: [a4]
  - expect_calls: {revive: 0, suppress: 1}
  - expect_plans: {incomplete: []}
