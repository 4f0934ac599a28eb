"""An exploration of Dask's scheduler, in one child and in a child for each run."""

import os
import shutil
import subprocess
from pathlib import Path

from measuring import ROOT, filled, measure, row, table


def dask() -> None:
    subprocess.run([ROOT / ".ci/dask"], check=True)
    os.environ["PATH"] = f"{ROOT / 'target/dask/bin'}{os.pathsep}{os.environ['PATH']}"

    def copy(folder: Path) -> None:
        shutil.copytree(ROOT / "examples/dask", folder, dirs_exist_ok=True)

    command: list[str | Path] = [ROOT / "target/release/schedspec", "explore", "--jobs", "2"]
    with filled(copy) as folder:
        again = measure(command, folder)
        glue = folder / "glue.py"
        glue.write_text(glue.read_text().replace('"starts_again": True', '"starts_again": False'))
        once = measure(command, folder)
    table("Exploring Dask", "With `starts_again`", "A child for each run", "Ratio")
    row("200 runs", again, once, f"{once.seconds / again.seconds:.1f}x")
