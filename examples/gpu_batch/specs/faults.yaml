name: whatever goes wrong, production ends up running whole and no rack is overfilled
extends: _cluster.yaml
steps:
  - submit_job: {name: low, queue: research, workers: 4, gpus: 8}
  - submit_job: {name: prod, queue: prod, workers: 4, gpus: 8}
explore:
  always:
    - expect_tasks: {prod-*: {state: running, count: {max: 4}}}
    - expect_spread: {tasks: prod-*, over: agent, each: {max: 1}}
  stabilize: {quiet: 6m}
  eventually:
    - expect_tasks: {prod-*: {state: running, count: 4}}
    - expect_spread: {tasks: prod-*, over: rack, each: {max: 2}}
