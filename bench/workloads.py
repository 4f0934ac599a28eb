"""A replay under a Rust scheduler, beside the same model in SimPy."""

import json
import math
import random
import subprocess
import sys
from functools import partial
from pathlib import Path

from measuring import ROOT, filled, measure, row, table

SPEC = """scheduler: {batch: in_order}
cluster: {agents: {pool: {cpus: 256}}}
steps:
  - replay: {file: jobs.swf, step: {submit: {name: job-<job>, cpus: <processors>}}}
  - measure: [wait.mean, wait.p95, makespan, utilization.cpus]
  - expect_no_violation
"""


def trace(count: int, folder: Path) -> None:
    """Jobs that come a little faster than they can be served, so that a queue builds up."""
    chance, submitted, lines = random.Random(count), 0, []
    for job in range(count):
        submitted += round(chance.expovariate(1 / 700))
        seconds, processors = round(chance.lognormvariate(6.5, 1.8)) + 1, 2 ** chance.randrange(9)
        lines.append(f"{job} {submitted} -1 {seconds} {processors} -1 -1 -1 -1 -1 1 -1 -1 -1 0 -1 -1 -1\n")
    (folder / "jobs.swf").write_text("".join(lines))
    (folder / "spec.yaml").write_text(SPEC)


def workloads() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--example", "backfilling"], cwd=ROOT, check=True)
    python = ROOT / "target/simpy/bin/python"
    subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "simpy"], check=True)
    table("Jobs, first come, first served", "schedspec", "SimPy", "Ratio")
    for count in (10_000, 100_000, 1_000_000):
        with filled(partial(trace, count)) as folder:
            ours = measure([ROOT / "target/release/examples/backfilling", "run", ".", "--json", "run.json"], folder)
            theirs = measure([python, ROOT / "bench/simpy_model.py", "jobs.swf"], folder)
            figures = json.loads((folder / "run.json").read_text())["cases"][0]["figures"]
            for name, value in json.loads((folder / "output.txt").read_text()).items():
                if not math.isclose(figures[name], value, rel_tol=1e-6):
                    raise SystemExit(f"{name} is {figures[name]} here, and {value} in SimPy")
        row(f"{count:,}", ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")
