"""The scheduler `kubernetes` beside a real control plane, and on many pods."""

import json
import os
import subprocess
import time
from pathlib import Path

from control_plane import SEARCH_PATH, Api, control_plane
from measuring import ROOT, SCHEDSPEC, filled, row, table

CASES, COLD_CASES, NODES, PODS = 50, 3, 3, 10
SCHEDULER = "scheduler: {kubernetes: {seeds: 1}}\n"


def suite(folder: Path) -> None:
    cluster = f"cluster: {{agents: {{n: {{count: {NODES}, cpus: 4, mem: 16Gi}}}}}}\n"
    steps = "".join(f"- launch_task: {{name: p{n}, cpus: 1}}\n- expect_launched_tasks: [p{n}]\n" for n in range(PODS))
    for case in range(CASES):
        (folder / f"{case}.yaml").write_text(f"{SCHEDULER}{cluster}steps:\n{steps}")


def real_case(api: Api, between_polls: float) -> None:
    pods, room = "/api/v1/namespaces/default/pods", {"cpu": "4", "memory": "16Gi", "pods": "110"}
    for node in range(NODES):
        api.call("POST", "/api/v1/nodes", {"metadata": {"name": f"n-{node}"}, "status": {"capacity": room}})
    container = {"name": "c", "image": "c", "resources": {"requests": {"cpu": "1"}}}
    for pod in range(PODS):
        api.call("POST", pods, {"metadata": {"name": f"p{pod}"}, "spec": {"containers": [container]}})
        while "nodeName" not in api.call("GET", f"{pods}/p{pod}")["spec"]:
            time.sleep(between_polls)
    api.call("DELETE", pods, {"gracePeriodSeconds": 0})
    api.call("DELETE", "/api/v1/nodes")


def run(folder: Path) -> tuple[float, float, float]:
    """The seconds that a run takes: in all, of schedspec's own CPU, and of its schedulers'."""
    started, command = time.perf_counter(), [str(SCHEDSPEC), "run", "--jobs", "1", str(folder)]
    with subprocess.Popen(command, env={"PATH": SEARCH_PATH}, stdout=subprocess.DEVNULL) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        elapsed = time.perf_counter() - started
        ticks = [int(field) for field in Path(f"/proc/{child.pid}/stat").read_text().split()[13:17]]
    if child.returncode:
        raise RuntimeError(f"{command} failed")
    return elapsed, sum(ticks[:2]) / os.sysconf("SC_CLK_TCK"), sum(ticks[2:]) / os.sysconf("SC_CLK_TCK")


def many_pods(folder: Path, count: int) -> None:
    steps = [
        {"launch_task": {"name": "p", "count": count, "cpus": 1}},
        "stabilize",
        {"expect_tasks": {"p-*": {"state": "running", "count": count}}},
    ]
    cluster = "cluster: {agents: {n: {count: 1000, cpus: 16, mem: 64Gi}}}\n"
    (folder / "spec.yaml").write_text(f"{SCHEDULER}{cluster}steps: {json.dumps(steps)}\n")


def kubernetes() -> None:
    subprocess.run([ROOT / ".ci/kubernetes"], check=True)
    with filled(suite) as folder:
        ours = run(folder)[0] / CASES
    table("A case of 20 steps", "Time", "Ratio")
    row("schedspec", f"{ours * 1000:,.0f} ms", "")

    def report(name: str, started: float, cases: int) -> None:
        theirs = (time.perf_counter() - started) / cases
        row(name, f"{theirs * 1000:,.0f} ms", f"{theirs / ours:.1f}x")

    started = time.perf_counter()
    for _ in range(COLD_CASES):
        with control_plane(with_controllers=False) as api:
            real_case(api, 0.002)
    report("A control plane started for the case", started, COLD_CASES)
    with control_plane(with_controllers=False) as api:
        real_case(api, 0.002)
        for milliseconds in (50, 2):
            started = time.perf_counter()
            for _ in range(CASES):
                real_case(api, milliseconds / 1000)
            report(f"A warm one, polled every {milliseconds} ms", started, CASES)

    table("Pods on 1,000 nodes", "Time", "CPU of schedspec", "CPU of kube-scheduler")
    for count in (1000, 10_000):
        with filled(lambda folder: None) as folder:
            many_pods(folder, count)
            row(f"{count:,}", *(f"{seconds:.2f} s" for seconds in run(folder)))
