name: small pods are packed, so that a large one still fits
extends: _cluster.yaml
steps:
  - launch_task: {name: small, count: 8, cpus: 500m, mem: 2Gi}
  - launch_task: {name: large, count: 3, cpus: 4, mem: 8Gi}
  - stabilize
  - expect_tasks: {"*": running}
