scheduler:
  mesos:
    command: [../../.venv/bin/python, ../../drive_task_processing.py, "*", <tmp>/events]
    env: {no_proxy: 127.0.0.1}
    name_tasks_by: id
    clock: master_only
    patience: 1s
cluster:
  agents:
    a1: {cpus: 4, mem: 8GiB, disk: 100GiB, ports: 31000-31009}
