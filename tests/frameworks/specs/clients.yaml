name: from subscribe to teardown
scheduler:
  mesos:
    command: [<program>, <first>, <second>]
    env: {no_proxy: 127.0.0.1}
cases:
  - {program: ../.venv/bin/python, first: ../drive_mesoshttp.py, second: mesoshttp}
  - {program: ../.venv/bin/python, first: ../drive_mesoshttp.py, second: avmesos}
  - {program: ../.venv/bin/python, first: ../drive_pymesos.py, second: pymesos}
  - {program: ../.venv/bin/python, first: ../drive_task_processing.py, second: "*"}
  - {program: ../go/drive, first: mesos-go, second: ""}
  - {program: node, first: ../node/drive.js, second: <tmp>}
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
