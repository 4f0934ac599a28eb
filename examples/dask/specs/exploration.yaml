name: a graph is computed whatever fails on the way
extends: _dask.yaml
scheduler:
  process:
    env: {DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES: 100}
steps:
  - finish_after: {"*": 10s}
  - submit: {name: load, count: 3, retries: 100}
  - submit: {name: total, after: [load-0, load-1, load-2], retries: 100}
explore:
  runs: 200
  moves: 20
  faults: [task_failed, agent_lost, task_finished]
  eventually:
    - expect_key: {task: "*", state: memory}
