name: research is evicted for production, after its grace and no sooner
extends: _cluster.yaml
steps:
  - submit_job: {name: low-a, queue: research, workers: 4, gpus: 8}
  - submit_job: {name: low-b, queue: research, workers: 2, gpus: 8}
  - stabilize
  - submit_job: {name: prod, queue: prod, workers: 2, gpus: 8}
  - stabilize: {for: 4m 59s}
  - expect_killed_tasks: []
  - stabilize: {for: 1s}
  - expect_killed_tasks: {low-*: {min: 2}, prod-*: 0}
  - expect_usage: {queue: prod, used: {gpus: {min: 16}}}
---
name: production is never evicted, even for an urgent job
extends: _cluster.yaml
steps:
  - submit_job: {name: prod, queue: prod, workers: 4, gpus: 8}
  - submit_job: {name: low, queue: research, workers: 2, gpus: 8}
  - stabilize
  - always:
      - expect_usage: {queue: prod, used: {gpus: {min: 32}}}
  - submit_job: {name: fire, queue: urgent, workers: 4, gpus: 8}
  - stabilize: {for: 1h}
  - expect_killed_tasks: {prod-*: 0, low-*: 0}
  - expect_usage: {queue: urgent, pending: {gpus: 32}}
---
name: a job is spared if room comes free during its grace
extends: _cluster.yaml
steps:
  - finish_after: {short-*: 3m}
  - submit_job: {name: short, queue: prod, workers: 4, gpus: 8}
  - submit_job: {name: low, queue: research, workers: 2, gpus: 8}
  - submit_job: {name: next, queue: prod, workers: 2, gpus: 8}
  - stabilize: {for: 10m}
  - expect_killed_tasks: []
  - expect_tasks: {low-*: running, next-*: running}
