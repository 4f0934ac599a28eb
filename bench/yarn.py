"""The scheduler `yarn` beside a MiniYARNCluster, on preemption, and on many containers."""

import json
import os
import statistics
import subprocess
from pathlib import Path

from measuring import ROOT, SCHEDSPEC, filled, row, table

JARS = ROOT / "target/hadoop/3.4.2"
CASES, MINI_CASES = 100, 5
KEYS = "yarn.scheduler.capacity.root"


def spec(queues: dict[str, int], nodes: int, steps: list[object]) -> str:
    settings: dict[str, object] = {f"{KEYS}.queues": ",".join(queues)}
    for name, share in queues.items():
        settings |= {f"{KEYS}.{name}.capacity": share, f"{KEYS}.{name}.user-limit-factor": 10}
    settings["yarn.resourcemanager.scheduler.monitor.enable"] = len(queues) > 1
    cluster = {"agents": {"n": {"count": nodes, "cpus": 20, "mem": "20GiB"}}}
    return json.dumps({"scheduler": {"yarn": {"set": settings}}, "cluster": cluster, "steps": steps})


def launch(name: str, queue: str, count: int) -> object:
    return {"launch_task": {"name": name, "app": queue, "queue": queue, "count": count, "cpus": 1, "mem": "1GiB"}}


def seconds_of_cases(specs: list[str]) -> list[float]:
    """The first case includes the start of the JVM."""
    with filled(lambda folder: None) as folder:
        (folder / "spec.yaml").write_text("\n---\n".join(specs))
        command: list[str | Path] = [SCHEDSPEC, "run", "--jobs", "1", "--json", folder / "run.json", folder]
        environment = os.environ | {"SCHEDSPEC_YARN_CLASSPATH": str(JARS)}
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        return [case["elapsed"] for case in json.loads((folder / "run.json").read_text())["cases"]]


def mini_cluster_seconds() -> list[float]:
    with filled(lambda folder: None) as folder:
        (folder / "log4j.properties").write_text("log4j.threshold=OFF\n")
        # Its web pages need JAXB, which Java no longer has.
        jaxb = [*ROOT.glob("target/hadoop/unshaded/jakarta.*-api-*.jar")]
        classes = ":".join(map(str, [folder, f"{JARS}/*", *jaxb]))
        java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", classes]
        printed = subprocess.check_output([*java, ROOT / "bench/MiniCluster.java", str(MINI_CASES)], cwd=folder)
    return [float(line) for line in printed.split()]


def yarn() -> None:
    subprocess.run([ROOT / ".ci/hadoop"], check=True)
    rounds = [[launch(f"t{n}", "a", 1), "settle", {"expect_launched_tasks": [f"t{n}-0"]}] for n in range(6)]
    checks = [{"expect_usage": {"queue": "a", "pending": {}}}, {"expect_tasks": {"t*": {"count": 6}}}]
    small = spec({"a": 100}, 3, [*(step for each in rounds for step in each), *checks])
    seconds_of_cases([small])
    ours, theirs = seconds_of_cases([small] * CASES), mini_cluster_seconds()
    all_theirs = theirs[0] + statistics.median(theirs[1:]) * (CASES - 1)
    table(f"{CASES} cases of 20 steps", "In all", "A case, once warm", "Ratio")
    row("schedspec", f"{sum(ours):.1f} s", f"{statistics.median(ours) * 1000:.0f} ms", "")
    warm, ratio = f"{statistics.median(theirs[1:]) * 1000:,.0f} ms", f"{all_theirs / sum(ours):.0f}x"
    row(f"A MiniYARNCluster for each, from {MINI_CASES} cases", f"{all_theirs:.0f} s", warm, ratio)

    ten_minutes = {"stabilize": {"for": "10m"}}
    starved = [launch("x", "a", 200), "stabilize", launch("y", "b", 100), ten_minutes]
    large = [launch("x", "a", 20_000), "stabilize", {"expect_tasks": {"x-*": "running"}}]
    work = {
        "Ten minutes of preemption on 10 nodes": spec(
            {"a": 50, "b": 50}, 10, [*starved, {"expect_killed_tasks": {"x-*": {"min": 80}}}]
        ),
        "20,000 containers on 1,000 nodes": spec({"a": 100}, 1000, large),
    }
    table("Work", "Time")
    for name, seconds in zip(work, seconds_of_cases([small, *work.values()])[1:], strict=True):
        row(name, f"{seconds:.2f} s")
