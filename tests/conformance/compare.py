"""Holds the imitation of Kubernetes to a real control plane.

What the real one does with a scenario becomes the expectations of a spec. Run it with `bench` on PYTHONPATH.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import scenarios
from control_plane import SEARCH_PATH, control_plane
from real import Real

HERE = Path(__file__).resolve().parent
FIELDS = "priority preemptionPolicy schedulerName nodeSelector tolerations affinity topologySpreadConstraints overhead"
REASONS = "Insufficient cpu|anti-affinity|topology spread|free ports|untolerated taint|unschedulable|node affinity"
CLASSES = [
    {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}
    for name, value in scenarios.CLASSES.items()
]


def scheduling_fields(pod):
    spec, labels = pod["spec"], pod["metadata"]["labels"]
    fields = {name: spec[name] for name in FIELDS.split() if spec.get(name)}
    fields["tolerations"] = sorted(fields.get("tolerations", []), key=lambda it: json.dumps(it, sort_keys=True))
    fields["containers"] = [[it.get("resources") or {}, it.get("ports")] for it in spec["containers"]]
    return labels["app"], json.dumps(fields, sort_keys=True).replace(labels.get("pod-template-hash", "HASH"), "HASH")


def expectations(pods, owners):
    """How many pods of each owner run and wait, and why they wait."""
    for name, pattern in owners.items():
        own = [pod for pod in pods if pod["metadata"]["labels"]["app"] == name]
        waiting = [pod for pod in own if "nodeName" not in pod["spec"]]
        if pattern.count("/") == 1:
            yield {"expect_tasks": {pattern: "pending" if waiting else "running" if own else "killed"}}
        elif own:
            yield {"expect_tasks": {pattern: {"state": "running", "count": len(own) - len(waiting)}}}
            yield {"expect_tasks": {pattern: {"state": "pending", "count": len(waiting)}}}
        # A message is that of a pod's last attempt, so only a reason that all of them give is sure.
        said = [set(re.findall(REASONS, pod["status"]["conditions"][0].get("message", ""))) for pod in waiting]
        for reason in sorted(set.intersection(*said) - {"unschedulable", "untolerated taint"}) if said else []:
            yield {"expect_tasks": {pattern: {"state": "pending", "why": f"*{reason}*", "count": {"min": 1}}}}


def observe(real, scenario):
    """The steps of the spec, the pods' admitted fields, and the steps that check a snapshot of the end."""
    steps, owners, admitted, pods, namespace = [{"apply": CLASSES}], {}, set(), [], real.namespace
    for verb, argument in scenario:
        settled, is_blocked = real.play(verb, argument)
        if verb == "apply":
            kind, name = argument["kind"], argument["metadata"]["name"]
            steps.append({"apply": {"files": argument, "namespace": namespace}})
            if kind == "Pod" or "template" in argument["spec"]:
                owners[name] = f"{namespace}/{name}" if kind == "Pod" else f"{kind}/{namespace}/{name}"
            if settled is None and owners:
                settled, _ = real.settle()
        elif verb == "patch":
            kind, name, merge = argument
            steps.append({"patch": {"object": owners.get(name, f"{kind}/{name}"), "merge": merge}})
        else:
            steps += [{"drain": argument}] + [{"expect_refused": "disruption-budget"}] * is_blocked
        if settled is not None:
            pods = settled
            admitted |= set(map(scheduling_fields, pods))
            steps += ["stabilize", *expectations(pods, owners)]
    present = {name: it for name, it in owners.items() if any(pod["metadata"]["labels"]["app"] == name for pod in pods)}
    unchanged = [{"expect_launched_tasks": []}, {"expect_killed_tasks": []}]
    counts = [step for step in expectations(pods, present) if "why" not in json.dumps(step)]
    return [*steps, "expect_no_violation"], admitted, [{"apply": "_snapshot.yaml"}, *unchanged, "stabilize", *counts]


def complaint(schedspec, folder, steps, **scheduler):
    lines = "".join(f"- {json.dumps(step)}\n" for step in steps)
    keys = json.dumps({"kubernetes": {"seeds": 1, **scheduler}})
    (folder / "spec.yaml").write_text(f"scheduler: {keys}\nsteps:\n{lines}")
    run = subprocess.run([schedspec, "run", "."], cwd=folder, env={"PATH": SEARCH_PATH}, capture_output=True, text=True)
    return f"{lines}{run.stdout}{run.stderr}" if run.returncode else None


def verdict(schedspec, real, scenario, folder):
    """`same`, `tie`, or the difference."""
    try:
        steps, admitted, from_snapshot = observe(real, scenario)
        (folder / "_snapshot.yaml").write_text(real.snapshot())
    finally:
        real.clear()
    served = folder / "pods"
    tap = {"command": [sys.executable, "-S", str(HERE / "tap.py")], "env": {"PODS": str(served)}}
    first = difference = complaint(schedspec, folder, steps, **tap)
    # The order in which nodes join decides ties, so a difference that goes with another order is one.
    nodes = slice(1, next(at for at, (_, it) in enumerate(scenario) if it["kind"] != "Node") + 1)
    for attempt in range(8):
        if difference:
            steps[nodes] = random.Random(attempt).sample(steps[nodes], len(steps[nodes]))
            difference = complaint(schedspec, folder, steps, **tap)
    if difference := difference or complaint(schedspec, folder, from_snapshot):
        return difference
    pods = [json.loads(line)["object"] for line in served.read_text().splitlines() if line.endswith("}")]
    ours = {scheduling_fields(pod) for pod in pods if "app" in pod["metadata"].get("labels", {})}
    if admitted - ours:
        return f"the real pods were admitted as {sorted(admitted - ours)}, and ours as {sorted(ours)}"
    return "tie" if first else "same"


def compare(schedspec, named):
    verdicts = []
    with control_plane(with_controllers=True) as api:
        for each in CLASSES:
            api.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", each)
        for number, (name, scenario) in enumerate(named):
            # Polling cannot show that a real cluster has settled, so a difference gets a slower second look.
            for look, patience in enumerate([0.3, 1.5]):
                with tempfile.TemporaryDirectory() as folder:
                    found = verdict(schedspec, Real(api, f"s{number}-{look}", patience), scenario, Path(folder))
                if found in ("same", "tie"):
                    break
            print(f"{name}: {found}", flush=True)
            verdicts.append(found)
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schedspec", type=lambda path: Path(path).resolve())
    parser.add_argument("--count", type=int, default=20, help="how many random scenarios")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first")
    parser.add_argument("--jobs", type=int, default=2, help="how many control planes")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.count)
    named = [*scenarios.reported(), *((f"seed {seed}", scenarios.generated(seed)) for seed in seeds)]
    with ProcessPoolExecutor(given.jobs) as pool:
        shares = [pool.submit(compare, given.schedspec, named[job :: given.jobs]) for job in range(given.jobs)]
        verdicts = [each for share in shares for each in share.result()]
    same, ties = verdicts.count("same"), verdicts.count("tie")
    print(f"{same} the same, {ties} ties, {len(verdicts) - same - ties} different")
    sys.exit(same + ties != len(verdicts))


if __name__ == "__main__":
    main()
