name: a job is spread over the racks
extends: _cluster.yaml
steps:
  - submit_job: {name: web, queue: prod, workers: 4, gpus: 1}
  - expect_spread: {tasks: web-*, over: rack, each: {max: 2}, distinct: 2}
---
name: a job waits rather than overfill a rack
extends: _cluster.yaml
steps:
  - always:
      - expect_spread: {tasks: web-*, over: rack, each: {max: 2}}
  - submit_job: {name: web, queue: prod, workers: 5, gpus: 1}
  - stabilize
  - add_agent: {north: {cpus: 64, mem: 512GiB, gpus: 8, attributes: {rack: north}}}
  - expect_launched_tasks: {web-*: 5}
