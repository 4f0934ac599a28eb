#!/usr/bin/env python3
"""Times whole release-build processes on generated inputs, with cucumber-rs beside them where it can run them."""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
import limits
import shapes
from dask_example import dask
from growth import growth
from measuring import ROOT, SCHEDSPEC, Cost, Fill, cap_memory, cost_of, filled, measure, row, table, written
from mutants import mutate
from thinning import thinning
from workloads import workloads

from adapters import adapters
from kubernetes import kubernetes
from yarn import yarn

PEER = ROOT / "bench/peer/target/release/peer"


def peer() -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT / "bench/peer", check=True)
    table("Work", "schedspec", "cucumber-rs", "Ratio")
    work: dict[str, Fill] = {
        "1 file of 20 steps": partial(inputs.files, count=1),
        "1,000 files of 20 steps": partial(inputs.files, count=1000),
        "1 file of 10,000 steps": partial(inputs.steps, count=10_000),
        "1 matrix of 5,000 cases of 20 steps": partial(inputs.matrix, cases=5000),
    }
    for name, fill in work.items():
        with filled(fill) as folder:
            ours, theirs = measure([SCHEDSPEC, "run", "--steps", folder], folder), measure([PEER], folder)
        row(name, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")


def scale() -> None:
    table("Work", "A tenth of it", "All of it", "Time", "Memory")
    work: dict[str, tuple[Callable[[Path, int], None], int]] = {
        "10,000 files": (inputs.files, 10_000),
        "100,000 steps": (inputs.steps, 100_000),
        "50,000 cases": (inputs.matrix, 50_000),
        "150,000 tasks on 5,000 agents in 100 queues": (lambda to, n: inputs.cluster(to, n, 30 * n, 100), 5000),
        "50,000 agents of one task each": (lambda to, n: inputs.cluster(to, n, n, 10), 50_000),
        "1,000 queues for 30,000 tasks": (lambda to, n: inputs.cluster(to, 1000, 30_000, n), 1000),
        "1,000 pods on 1,000 agents": (inputs.pods, 1000),
        "10,000 pods on 10,000 agents": (inputs.pods, 10_000),
        "1,000 virtual days of nothing": (inputs.idle, 1000),
    }
    for name, (fill, size) in work.items():
        small, large = (cost_of(partial(lambda n, f, to: f(to, n), n, fill)) for n in (size // 10, size))
        compare(name, small, large)


def compare(name: str, small: Cost, large: Cost) -> None:
    row(name, small, large, f"{large.seconds / small.seconds:.1f}x", f"{large.mebibytes / small.mebibytes:.1f}x")


def other_shapes() -> None:
    table("Work", "A tenth of it", "All of it", "Time", "Memory")
    for status, work in enumerate([shapes.PASSING, shapes.FAILING]):
        for name, (shape, size) in work.items():
            small, large = (cost_of(written({"spec.yaml": shape(n)}), status) for n in (size // 10, size))
            compare(f"{size:,} {name}", small, large)


def at_limits() -> None:
    table("Limit", "Refused just past it, under the cap", "Played at it", "The same, under the cap")
    for name, files in limits.LIMITS.items():
        with filled(written(files(1))) as folder:
            refused = measure([SCHEDSPEC, "run", folder], folder, status=2, capped=True)
            if f"limit of {name}" not in (folder / "output.txt").read_text():
                raise SystemExit(f"the refusal does not name the limit of {name}")
        row(name, refused, cost_of(written(files(0))), fate_under_cap(written(files(0))))


def fate_under_cap(fill: Fill) -> str:
    with filled(fill) as folder:
        ended = subprocess.run([SCHEDSPEC, "run", folder], capture_output=True, text=True, preexec_fn=cap_memory)
    if ended.returncode == 2 and "not enough memory" in ended.stdout:
        return "Refused"
    ended.check_returncode()
    return "Played"


def commands(folder: Path, tests: str) -> dict[str, list[str | Path]]:
    """Each way to run the specs in a folder. nextest asks a test target for its list, and then for each test."""
    first = subprocess.check_output([tests, "--list", "--format=terse"], cwd=folder, text=True).split(": test")[0]
    return {
        "`check`": [SCHEDSPEC, "check"],
        "`run`": [SCHEDSPEC, "run"],
        **{f"`run --{form}`": [SCHEDSPEC, "run", f"--{form}", "report"] for form in ["json", "junit", "html"]},
        "`run --update`": [SCHEDSPEC, "run", "--update"],
        "The test target, debug build": [tests],
        "The same, listing its tests for nextest": [tests, "--list", "--format=terse"],
        "The same, running one test for nextest": [tests, "--exact", first],
    }


def rerun_seconds(folder: Path) -> float:
    """From the saving of one spec to the end of the run that `--watch` starts for it."""
    spec, times = min(folder.glob("specs/*.yaml")), []
    with subprocess.Popen([SCHEDSPEC, "run", "--watch"], cwd=folder, stdout=subprocess.PIPE, text=True) as watch:
        ends = (line for line in watch.stdout or [] if line.startswith("waiting for changes"))
        next(ends)
        for _ in range(9):
            time.sleep(0.2)
            started = time.perf_counter()
            spec.write_text(spec.read_text() + "# saved\n")
            next(ends)
            times.append(time.perf_counter() - started)
        watch.terminate()
    return statistics.median(times)


def ways() -> None:
    build = ["cargo", "test", "--quiet", "-p", "schedspec", "--test", "specs", "--no-run", "--message-format=json"]
    built = map(json.loads, subprocess.check_output(build, cwd=ROOT).splitlines())
    tests = next(each["executable"] for each in built if each.get("target", {}).get("name") == "specs")
    rows: dict[str, list[object]] = {}
    fills: list[tuple[Callable[[Path, int], None], int]] = [
        (inputs.files, 1),
        (inputs.files, 1000),
        (inputs.matrix, 5000),
    ]
    for fill, size in fills:
        with filled(lambda folder: (folder / "specs").mkdir()) as folder:
            fill(folder / "specs", size)
            for name, command in commands(folder, tests).items():
                rows.setdefault(name, []).append(measure(command, folder))
            rows.setdefault("`run --watch`, after a save", []).append(f"{rerun_seconds(folder) * 1000:,.1f} ms")
    table("Command", "1 file", "1,000 files", "5,000 cases")
    for name, costs in rows.items():
        row(name, *costs)


def explore() -> None:
    table("Exploring `service` on 5 agents, one core", "Time", "Moves a second")
    with filled(inputs.exploring) as folder:
        report = folder / "report.json"
        cost = measure([SCHEDSPEC, "explore", "--runs", "10000", "--jobs", "1", "--json", report, folder], folder)
        moves = sum(each["count"] for each in json.loads(report.read_text())["cases"][0]["exploration"]["moves"])
    row(f"10,000 runs, {moves:,} moves", cost, f"{moves / cost.seconds:,.0f}")


def main() -> None:
    of_the_core = (peer, scale, other_shapes, growth, at_limits, ways, explore)
    every = (*of_the_core, adapters, kubernetes, yarn, workloads, dask, thinning, mutate)
    tables = {each.__name__: each for each in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, action="append", help="print just this table")
    chosen = parser.parse_args().only or tables
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT, check=True)
    for name in chosen:
        tables[name]()


if __name__ == "__main__":
    main()
