"""Times a step of each adapter, less the program's start-up. Usage: measure.py SCHEDSPEC, after make-venv."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS = 9
NO_WAITS = "    quiet: 0s\n    linger: 0s\n"


def milliseconds(spec, *options):
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.write(spec)
        file.flush()
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            subprocess.run([sys.argv[1], "run", file.name, *options], check=True, capture_output=True)
            times.append(1000 * (time.perf_counter() - start))
    return min(times)


def time_clients():
    whole = (HERE / "specs/clients.yaml").read_text().replace("../", f"{HERE}/")
    start_up = whole[: whole.index("  - send_line")]
    steps = whole[len(start_up) :].count("\n")
    for client in ["=mesoshttp", "=avmesos", "pymesos", "task_processing"]:
        base, fast, default = (
            milliseconds(spec.replace("  mesos:\n", f"  mesos:\n{waits}"), "--filter", client)
            for spec, waits in [(start_up, NO_WAITS), (whole, NO_WAITS), (whole, "")]
        )
        for name, total in [("quiet: 0s", fast), ("default", default)]:
            print(f"{client.strip('=')}, {name}: {total - base:.0f} ms a case, {(total - base) / steps:.1f} ms a step")


def time_process():
    start_up = f"""extends: {HERE}/../../examples/python/specs/_setup.yaml
cluster: {{agents: {{a1: {{cpus: 4, mem: 8GiB}}}}}}
steps:
  - expect_waiting: []
"""
    job = """  - submit: {name: JOB, cpus: 1}
  - send_offer: a1
  - expect_launched_tasks: [JOB]
  - send_status: {task: JOB, state: finished}
  - expect_waiting: []
"""
    steps = "".join(job.replace("JOB", f"job-{number}") for number in range(2000))
    each = (milliseconds(start_up + steps) - milliseconds(start_up)) / steps.count("\n")
    print(f"process: {each:.3f} ms a step")


time_clients()
time_process()
