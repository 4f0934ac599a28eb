# Deploys hello-0 on a1, and lets the scheduler fall idle.
steps:
  - send_offer: a1
  - stabilize
  - expect_tasks: {hello-0-server: {state: running, agent: a1}}
  - expect_suppressed: true
