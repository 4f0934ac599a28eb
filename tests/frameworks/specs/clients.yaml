name: from subscribe to teardown
scheduler:
  mesos:
    command: [../.venv/bin/python, ../<driver>, <argument>]
    env: {no_proxy: 127.0.0.1}
cases:
  - {driver: drive_mesoshttp.py, argument: mesoshttp}
  - {driver: drive_mesoshttp.py, argument: avmesos}
  - {driver: drive_pymesos.py, argument: pymesos}
  - {driver: drive_task_processing.py, argument: "*"}
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 100GiB, ports: 31000-31009, attributes: {rack: é}}
steps:
  - expect_calls: {subscribe: 1}
  - send_line: run web
  - send_offer: a1
  - expect_launched_tasks: [executor-web.*]
  - send_status: {task: launch#1, state: running}
  - expect_calls: {acknowledge: 1, kill: 0}
  - send_line: kill web
  - expect_killed_tasks: [executor-web.*]
  - send_status: {task: launch#1, state: killed}
  - expect_tasks: {launch#1: killed}
  - send_line: stop
  - expect_calls: {teardown: 1}
