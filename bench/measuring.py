"""Timing whole processes, and printing the results as tables."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCHEDSPEC = ROOT / "target/release/schedspec"
Fill = Callable[[Path], None]


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms, {self.mebibytes:,.0f} MiB"


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def measure(command: Sequence[str | Path], folder: Path, status: int = 0, capped: bool = False) -> Cost:
    """The median time of up to 15 runs, or as many as fit in 3 s, and the peak memory of one more.

    The command runs in the folder, with its output in a file there, and must end with `status`. GNU time reads the
    memory, since a child of Python starts out with Python's own.
    """
    cap = cap_memory if capped else None
    environment = {**os.environ, "FEATURES": str(folder)}

    def once(*wrapper: str | Path) -> float:
        with (folder / "output.txt").open("w") as output:
            started = time.perf_counter()
            ended = subprocess.call([*wrapper, *command], cwd=folder, stdout=output, env=environment, preexec_fn=cap)
            seconds = time.perf_counter() - started
        if ended != status:
            raise SystemExit(f"{command} ended with status {ended}:\n{(folder / 'output.txt').read_text()[-2000:]}")
        return seconds

    once("time", "--quiet", "--format=%M", "--output", folder / "memory.txt")
    times = [once()]
    while len(times) < 15 and sum(times) < 3:
        times.append(once())
    return Cost(statistics.median(times), int((folder / "memory.txt").read_text()) / 1024)


@contextmanager
def filled(fill: Fill) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name))
        yield Path(name)


def cost_of(fill: Fill, status: int = 0) -> Cost:
    with filled(fill) as folder:
        return measure([SCHEDSPEC, "run", "--steps", folder], folder, status)


def written(files: dict[str, str]) -> Fill:
    def fill(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)

    return fill


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    row(*["---"] * len(heads))
