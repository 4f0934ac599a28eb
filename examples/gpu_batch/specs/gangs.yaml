name: a gang starts whole or not at all
extends: _cluster.yaml
steps:
  - always:
      - expect_tasks: {train-*: {state: [staging, running], count: [0, 4]}}
  - finish_after: {early-*: 30m}
  - submit_job: {name: early, queue: prod, workers: 4, gpus: 8}
  - submit_job: {name: train, queue: prod, workers: 4, gpus: 8}
  - stabilize: {for: 29m}
  - expect_usage: {queue: prod, used: {gpus: 32}, pending: {gpus: 32}}
  - stabilize: {for: 1m}
  - expect_tasks: {early-*: finished, train-*: running}
---
name: a small job passes a gang that has to wait
extends: _cluster.yaml
steps:
  - submit_job: {name: early, queue: prod, workers: 4, gpus: 8}
  - submit_job: {name: train, queue: prod, workers: 4, gpus: 8}
  - submit_job: {name: probe, queue: research, workers: 1, gpus: 1}
  - expect_launched_tasks: [probe-0]
---
name: a gang that loses an agent starts again whole
extends: _cluster.yaml
steps:
  - submit_job: {name: train, queue: prod, workers: 4, gpus: 8}
  - stabilize
  - lose_agent: {hosting: train-0}
  - expect_killed_tasks: {train-*: 3}
  - stabilize
  - expect_launched_tasks: {train-*: 4}
  - expect_tasks: {train-*: running}
