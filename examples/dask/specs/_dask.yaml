scheduler:
  process:
    command: [python3, ../glue.py]
    # Dask iterates over sets of names, so their order must not change from run to run.
    env: {PYTHONHASHSEED: 0, DASK_LOGGING__DISTRIBUTED: error}
    timeout: 1m
    profile: {takes_offers: false, tasks_die_with_agent: true, empty_tasks: true}
    declares:
      - submit:
          arguments: {name: text, count?: integer, after?: [known_task], workers?: [agent], retries?: integer}
          tasks: {name: name, count: count}
      - expect_key:
          arguments: {task: text}
          answer: {state: released | waiting | queued | no-worker | processing | memory | erred}
cluster:
  agents:
    alice: {cpus: 2}
    bob: {cpus: 2}
