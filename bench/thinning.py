"""The score of `mutate` beside the share of seeded bugs that are caught, as expectations are deleted at random."""

import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from measuring import ROOT, SCHEDSPEC, row, table

SUITES = ("service", "capacity")
SEEDS = range(2)
# A step with the lines that go on from it. Claims stay, since the step before them fails without them.
EXPECTATION = re.compile(r"^( *)- (?:expect_(?!refused|violation)|always|so_far).*\n(?:\1 .*\n)*", re.MULTILINE)


def thin(folder: Path, share: float, dice: random.Random) -> None:
    def kept(step: re.Match[str]) -> str:
        has_anchor = " &" in step[0]
        return step[0] if dice.random() < share or has_anchor else f"{step[1]}- expect_no_violation\n"

    for file in sorted(folder.rglob("*.yaml")):
        file.write_text(EXPECTATION.sub(kept, file.read_text()))
        if file.name == "_mutants.yaml":
            file.unlink()


def drop_red_specs(folder: Path) -> None:
    """Without an expectation, a parameter may be unused, or a call uncovered under `strict`."""
    report = folder / "report.json"
    subprocess.run([SCHEDSPEC, "run", folder, "--json", report], stdout=subprocess.DEVNULL, check=False)
    red: dict[Path, set[int]] = {}
    for case in json.loads(report.read_text())["cases"]:
        if case["outcome"] in ("failed", "invalid"):
            red.setdefault(Path(case["place"]["file"]), set()).add(case["place"]["line"])
    for file, lines in red.items():
        before = file.read_text().splitlines(keepends=True)
        gone = {before[:line].count("---\n") for line in lines}
        left = [spec for at, spec in enumerate(file.read_text().split("---\n")) if at not in gone]
        if left:
            file.write_text("---\n".join(left))
        else:
            file.unlink()


def figures(share: float, seed: int) -> tuple[float, float, int]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        suites = [shutil.copytree(ROOT / "specs" / suite, folder / suite) for suite in SUITES]
        thin(folder, share, random.Random(seed))
        drop_red_specs(folder)
        report = folder / "report.json"
        subprocess.run([SCHEDSPEC, "mutate", *suites, "--json", report], stdout=subprocess.DEVNULL, check=True)
        graded = json.loads(report.read_text())
        count = ["cargo", "run", "--quiet", "-p", "seeded", "--", *map(str, suites)]
        caught, bugs = map(int, subprocess.check_output(count, cwd=ROOT).split())
        return graded["mutation"]["score"], caught / bugs, len(graded["cases"])


def thinning() -> None:
    table("Expectations kept", "Cases", "Score", "Seeded bugs caught")
    for share in (1, 0.5, 0.25, 0.1, 0):
        runs = [figures(share, seed) for seed in (SEEDS if 0 < share < 1 else [0])]
        score, caught, cases = map(statistics.mean, zip(*runs, strict=True))
        row(f"{share:.0%}", f"{cases:.0f}", f"{score:.0%}", f"{caught:.0%}")
