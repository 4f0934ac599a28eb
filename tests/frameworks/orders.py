"""What the drivers of the client libraries share: the orders on standard input, and the task that `run` makes."""

import sys


def task(name, agent_id):
    resources = [
        {"name": "cpus", "type": "SCALAR", "scalar": {"value": 0.5}},
        {"name": "mem", "type": "SCALAR", "scalar": {"value": 64}},
    ]
    identity = {"name": f"executor-{name}.1", "task_id": {"value": f"{name}.1"}, "agent_id": agent_id}
    return {**identity, "resources": resources, "command": {"value": "true"}}


def obey(run, kill, stop):
    for line in sys.stdin:
        match line.split():
            case ["run", name]:
                run(name)
            case ["kill", name]:
                kill(f"{name}.1")
            case ["stop"]:
                stop()
