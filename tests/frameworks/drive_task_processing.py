"""task-processing as an application uses it. Usage: drive_task_processing.py ROLE [EVENT_LOG]."""

import os
import sys
import threading

import orders
from task_processing.plugins.mesos.mesos_task_executor import MesosTaskExecutor
from task_processing.plugins.mesos.task_config import MesosTaskConfig

executor = MesosTaskExecutor(role=sys.argv[1], mesos_address=os.environ["MESOS_MASTER"], initial_decline_delay=0)


def log_events(path):
    with open(path, "a") as log:
        for event in iter(executor.get_event_queue().get, None):
            if event.kind == "task":
                print(event.task_id, event.platform_type, file=log, flush=True)


def run(name):
    executor.run(MesosTaskConfig(name=name, uuid="1", image="busybox", cmd="true"))


for path in sys.argv[2:]:
    threading.Thread(target=log_events, args=[path], daemon=True).start()
orders.obey(run, executor.kill, executor.stop)
