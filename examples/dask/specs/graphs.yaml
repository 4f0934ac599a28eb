name: a task waits for all that it depends on
extends: _dask.yaml
steps:
  - submit: {name: load, count: 2}
  - expect_launched_tasks: [load-0, load-1]
  - submit: {name: total, after: [load-0, load-1]}
  - send_status: {task: load-0, state: finished}
  - expect_tasks: {total: {state: pending, why: "*waiting"}}
  - send_status: {task: load-1, state: finished}
  - expect_launched_tasks: [total]
---
name: a result that is lost with its worker is computed again
extends: _dask.yaml
steps:
  - submit: {name: load}
  - send_status: {task: load, state: finished}
  - expect_key: {task: load, state: memory}
  - lose_agent: {agent: {hosting: load}}
  - expect_launched_tasks: [load]
---
name: a task that is tied to a lost worker waits for it
extends: _dask.yaml
steps:
  - submit: {name: pinned, workers: [bob]}
  - lose_agent: bob
  - expect_launched_tasks: []
  - expect_key: {task: pinned, state: no-worker}
  - return_agent: bob
  - expect_launched_tasks: {pinned: {agent: bob}}
---
name: a task is retried as often as it may be, and then fails what depends on it
extends: _dask.yaml
steps:
  - submit: {name: flaky, retries: 1}
  - submit: {name: report, after: [flaky]}
  - send_status: {task: flaky, state: failed}
  - expect_launched_tasks: [flaky]
  - send_status: {task: flaky, state: failed}
  - expect_launched_tasks: []
  - expect_key: {task: report, state: erred}
