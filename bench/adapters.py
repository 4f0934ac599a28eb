"""Times a step of each adapter, less the program's start-up."""

import subprocess

from measuring import ROOT, SCHEDSPEC, filled, measure, row, table, written

FRAMEWORKS = ROOT / "tests/frameworks"
NO_WAITS = "    quiet: 0s\n    linger: 0s\n"


def milliseconds(spec: str, *options: str) -> float:
    with filled(written({"spec.yaml": spec})) as folder:
        return 1000 * measure([SCHEDSPEC, "run", folder, *options], folder).seconds


def process_step() -> float:
    start_up = f"""extends: {ROOT}/examples/python/specs/_setup.yaml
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
    return (milliseconds(start_up + steps) - milliseconds(start_up)) / steps.count("\n")


def adapters() -> None:
    subprocess.run([FRAMEWORKS / "install"], check=True)
    table("Scheduler", "A step", "With `quiet: 0s` and `linger: 0s`")
    row("`process`, the Python example", f"{process_step():.3f} ms", "")
    whole = (FRAMEWORKS / "specs/clients.yaml").read_text().replace("../", f"{FRAMEWORKS}/")
    start_up = whole[: whole.index("  - send_line")]
    steps = whole[len(start_up) :].count("\n")
    for client in ["=mesoshttp", "=avmesos", "pymesos", "task_processing", "mesos-go"]:
        base, *totals = (
            milliseconds(spec.replace("  mesos:\n", f"  mesos:\n{waits}"), "--filter", client)
            for spec, waits in [(start_up, NO_WAITS), (whole, ""), (whole, NO_WAITS)]
        )
        row(f"`mesos`, {client.strip('=')}", *(f"{(total - base) / steps:.1f} ms" for total in totals))
