steps:
  - rollout_restart: deployment/web
  - stabilize
  - expect_spread: {tasks: web-*, over: agent, each: {min: 1, max: 2}}
  - expect_tasks: {web-*: {state: running, count: 5}}
