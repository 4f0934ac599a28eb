# Deploys hello-0 on a1 and hello-1 on a2, and lets the scheduler fall idle.
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a2
  - stabilize
