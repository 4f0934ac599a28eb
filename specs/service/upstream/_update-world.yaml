# The deploy plan kills <pod> and relaunches it on <agent> with the new configuration.
steps:
  - advance: 5s
  - expect_killed_tasks: [<pod>-server]
  - send_status: {task: <pod>-server, state: killed}
  - send_offer: <agent>
  - expect_launched_tasks: {<pod>-server: {env: {SLEEP_DURATION: 2000}}}
  - expect_plan: {plan: deploy, steps: {"<pod>:[server]": starting}}
  - send_status: {task: <pod>-server, state: running, ready: true}
