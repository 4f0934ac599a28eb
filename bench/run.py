#!/usr/bin/env python3
"""Times whole release-build processes on generated inputs, with cucumber-rs beside them where it can run them."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import inputs

ROOT = Path(__file__).resolve().parent.parent
SCHEDSPEC = ROOT / "target/release/schedspec"
PEER = ROOT / "bench/peer/target/release/peer"
Fill = Callable[[Path], None]


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms, {self.mebibytes:,.0f} MiB"


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    """The median time of up to 15 runs, or as many as fit in 3 s, and the peak memory of one more.

    Output goes to a file. GNU time reads the memory, since a child of Python starts out with Python's own.
    """

    def once(*wrapper: str | Path) -> float:
        with (folder / "output.txt").open("w") as output:
            started = time.perf_counter()
            subprocess.run([*wrapper, *command], stdout=output, env={**os.environ, "FEATURES": str(folder)}, check=True)
            return time.perf_counter() - started

    once("time", "--format=%M", "--output", folder / "memory.txt")
    times = [once()]
    while len(times) < 15 and sum(times) < 3:
        times.append(once())
    return Cost(statistics.median(times), int((folder / "memory.txt").read_text()) / 1024)


@contextmanager
def filled(fill: Fill) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name))
        yield Path(name)


def cost_of(fill: Fill) -> Cost:
    with filled(fill) as folder:
        return measure([SCHEDSPEC, "run", "--steps", folder], folder)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    row(*["---"] * len(heads))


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
        row(name, small, large, f"{large.seconds / small.seconds:.1f}x", f"{large.mebibytes / small.mebibytes:.1f}x")


def ways() -> None:
    table("Command", "1 file", "1,000 files", "5,000 cases")
    fills: list[Fill] = [
        partial(inputs.files, count=1),
        partial(inputs.files, count=1000),
        partial(inputs.matrix, cases=5000),
    ]
    for words in ["check", "run", "run --json", "run --junit", "run --html", "run --update"]:
        costs = []
        for fill in fills:
            with filled(fill) as folder:
                report = [folder / "report"] if words.endswith(("json", "junit", "html")) else []
                costs.append(measure([SCHEDSPEC, *words.split(), *report, folder], folder))
        row(f"`{words}`", *costs)


def explore() -> None:
    table("Exploring `service` on 5 agents, one core", "Time", "Moves a second")
    with filled(inputs.exploring) as folder:
        report = folder / "report.json"
        cost = measure([SCHEDSPEC, "explore", "--runs", "10000", "--jobs", "1", "--json", report, folder], folder)
        moves = sum(each["count"] for each in json.loads(report.read_text())["cases"][0]["exploration"]["moves"])
    row(f"10,000 runs, {moves:,} moves", cost, f"{moves / cost.seconds:,.0f}")


def main() -> None:
    tables = {each.__name__: each for each in (peer, scale, ways, explore)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, action="append", help="print just this table")
    chosen = parser.parse_args().only or tables
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT, check=True)
    for name in chosen:
        tables[name]()


if __name__ == "__main__":
    main()
