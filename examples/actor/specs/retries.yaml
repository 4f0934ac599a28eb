name: a job that fails is retried after a wait that doubles
extends: _cluster.yaml
steps:
  - submit: {name: etl, cpus: 1}
  - expect_launched_tasks: [etl]
  - send_status: {task: etl, state: failed}
  - advance: 9999ms
  - expect_launched_tasks: []
  - advance: 1ms
  - expect_launched_tasks: [etl]
  - send_status: {task: etl, state: failed}
  - advance: 19s
  - expect_tasks: {etl: pending}
  - stabilize
  - expect_tasks: {etl: running}
---
name: a name is taken once
extends: _cluster.yaml
steps:
  - submit: {name: etl, cpus: 1}
  - submit: {name: etl, cpus: 1}
  - expect_refused: duplicate-job
---
name: every job runs again after failures and lost agents
extends: _cluster.yaml
steps:
  - submit: {name: job-a, cpus: 2}
  - submit: {name: job-b, cpus: 1}
explore:
  runs: 50
  faults: [task_failed, agent_lost]
  eventually:
    - expect_tasks: {job-*: running}
