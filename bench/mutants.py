"""`schedspec mutate` on the reference schedulers' specs, beside cargo-mutants on their source."""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from measuring import ROOT, SCHEDSPEC, filled, row, table

SCHEDULERS = ["service", "capacity"]
SAMPLE = 10
TOOLS = ROOT / "target/tools"
VERSION = "27.1.0"


def ours(report: Path) -> tuple[float, int]:
    """The seconds that grading both suites takes, and how many mutants that tries."""
    suites = [f"specs/{name}" for name in SCHEDULERS]
    started = time.perf_counter()
    subprocess.run([SCHEDSPEC, "mutate", "--json", report, *suites], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started, len(json.loads(report.read_text())["mutation"]["mutants"])


def cargo_mutants() -> list[str | Path]:
    program = shutil.which("cargo-mutants") or TOOLS / "bin/cargo-mutants"
    if not Path(program).exists():
        subprocess.run(["cargo", "install", "--locked", "--root", TOOLS, f"cargo-mutants@{VERSION}"], check=True)
    return [program, "mutants"]


def theirs(output: Path) -> list[float]:
    """The seconds to build and test each of an even sample of mutants, without the first build.

    Each build is incremental, unoptimized and has only the features that the specs need, which is the cheapest way.
    """
    command = [*cargo_mutants(), *(f"--file=src/schedulers/{name}/*" for name in SCHEDULERS)]
    count = len(subprocess.check_output([*command, "--list"], cwd=ROOT).splitlines())
    sample = [f"--shard=0/{count // SAMPLE + 1}", "--sharding=round-robin"]
    build = ["--no-default-features", "--features=schedulers", "--cargo-arg=--test=specs", "--gitignore=true"]
    specs = ["--", "--", *(f"specs/{name}/" for name in SCHEDULERS)]
    ended = subprocess.run([*command, *sample, *build, "--output", output, *specs], cwd=ROOT, capture_output=True)
    # 2 says that a mutant was missed, and 3 that one timed out.
    if ended.returncode not in (0, 2, 3):
        raise SystemExit((ended.stdout + ended.stderr).decode()[-2000:])
    outcomes = json.loads((output / "mutants.out/outcomes.json").read_text())["outcomes"]
    tested = (each for each in outcomes if each["summary"] in ("CaughtMutant", "MissedMutant"))
    return [sum(phase["duration"] for phase in each["phase_results"]) for each in tested]


def mutate() -> None:
    with filled(lambda folder: None) as folder:
        (seconds, count), sample = ours(folder / "report.json"), theirs(folder)
    each, their_each = seconds / count, statistics.median(sample)
    table("Grading `specs/service` and `specs/capacity`", "Mutants", "In all", "A mutant", "Ratio")
    row("`schedspec mutate`", count, f"{seconds:.1f} s", f"{each * 1000:,.0f} ms", "")
    ratio = f"{their_each / each:,.0f}x"
    row("cargo-mutants, a sample", len(sample), f"{sum(sample):.1f} s", f"{their_each * 1000:,.0f} ms", ratio)
