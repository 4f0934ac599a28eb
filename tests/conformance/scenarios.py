"""Scenarios as lists of `(verb, argument)`, which both a real control plane and schedspec can play."""

import random

HOSTNAME = "kubernetes.io/hostname"
CLASSES = {"low": 10, "mid": 100, "high": 1000}


def node(name, cpus, zone="a", taints=()):
    room = {"cpu": str(cpus), "memory": "16Gi", "pods": "110"}
    metadata = {"name": name, "labels": {HOSTNAME: name, "zone": zone}}
    status = {"capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    return made("v1", "Node", metadata, {"taints": list(taints)}, status=status)


def made(version, kind, metadata, spec, **rest):
    return "apply", {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, **rest}


def selector(name):
    return {"matchLabels": {"app": name}}


def takes(cpu, side="requests", **container):
    return {"containers": [{"name": "c", "image": "c", "resources": {side: {"cpu": cpu}}, **container}]}


def workload(kind, name, pod, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    if kind == "Job":
        pod["restartPolicy"] = "Never"
        return made("batch/v1", kind, {"name": name}, {"template": template, **spec})
    return made("apps/v1", kind, {"name": name}, {"selector": selector(name), "template": template, **spec})


def bare(name, pod):
    return made("v1", "Pod", {"name": name, "labels": {"app": name}}, pod)


def budget(name, **spec):
    return made("policy/v1", "PodDisruptionBudget", {"name": name}, {"selector": selector(name), **spec})


def apart(name, key=HOSTNAME, **more):
    terms = [{"topologyKey": key, "labelSelector": selector(name), **more}]
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def spread(name, key=HOSTNAME, **more):
    rule = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector(name)}
    return {"topologySpreadConstraints": [rule | more]}


def change(kind, name, **spec):
    return "patch", (kind, name, {"spec": spec})


def roll(kind, name, version):
    return change(kind, name, template={"metadata": {"annotations": {"version": str(version)}}})


def reported():
    """The cases of observed.yaml that need neither another configuration nor volumes."""
    three, taint = [node(f"n{n}", 4) for n in range(3)], {"key": "cp", "effect": "NoSchedule"}
    two, tiny = [node("n1", 2), node("n2", 2)], takes("100m")

    def web(pod, replicas):
        return workload("Deployment", "web", pod, replicas=replicas)

    def on(name, cpu, host, priority):
        return bare(
            name, takes(cpu) | {"nodeSelector": {HOSTNAME: host} if host else {}, "priorityClassName": priority}
        )

    for policy in ("Ignore", "Honor"):
        yield (
            f"K1 {policy}",
            [*three, node("cp", 4, taints=[taint]), web(tiny | spread("web", nodeTaintsPolicy=policy), 7)],
        )
    gently = change("Deployment", "web", strategy={"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}})
    yield "K2", [*three, web(tiny | apart("web"), 3), roll("Deployment", "web", 1), gently]
    init = {"initContainers": takes("3", name="i")["containers"]}
    yield "K3", [three[0], web(takes("30m") | init, 1), change("Deployment", "web", replicas=2)]
    guarded = [on("db", "2", "n1", "low"), budget("db", minAvailable=1), on("batch", "2", "n2", "mid")]
    yield "K4", [*two, *guarded, on("urgent-1", "2", None, "high"), on("urgent-2", "2", None, "high")]
    logs, raised = workload("DaemonSet", "logs", takes("200m")), {"spec": {"priorityClassName": "high"}}
    full = web(takes("2") | {"nodeSelector": {HOSTNAME: "n1"}}, 2)
    yield "K7", [*two, full, logs, change("DaemonSet", "logs", template=raised)]
    keyed = web(tiny | spread("web", matchLabelKeys=["pod-template-hash"]), 5)
    yield "K8", [*three, keyed, roll("Deployment", "web", 1), roll("Deployment", "web", 2)]


def generated(seed):
    """Only one workload competes for room, so that few outcomes hang on a tie."""
    dice = random.Random(seed)
    pick, cpus = dice.choice, dice.randint(2, 4)
    names = [f"n{n}" for n in range(dice.randint(2, 4))]
    taint = {"key": "special", "effect": "NoSchedule"}
    steps = [node(name, cpus, pick("ab"), [taint] * (dice.random() < 0.2)) for name in names]
    if dice.random() < 0.25:
        limits = pick(
            [{"default": {"memory": "1Gi"}}, {"max": {"memory": "2Gi"}}, {"defaultRequest": {"memory": "1G"}}]
        )
        steps.append(made("v1", "LimitRange", {"name": "limits"}, {"limits": [{"type": "Container", **limits}]}))
    if dice.random() < 0.4:
        extra = pick(
            [{}, {"nodeSelector": {"zone": "a"}}, {"tolerations": [{"operator": "Exists"}]}, {"hostNetwork": True}]
        )
        steps.append(workload("DaemonSet", "logs", takes("100m") | extra | {"priorityClassName": "high"}))
    pod = takes(pick(["900m", "1", "1500m"]), pick(["requests", "limits"]))
    hashed = {"matchLabelKeys": ["pod-template-hash"]}
    rules = [{}, {}, apart("web"), apart("web", "zone"), apart("web", **hashed), {"nodeSelector": {"zone": "a"}}]
    pod |= pick([*rules, spread("web", **hashed), spread("web", "zone", nodeTaintsPolicy="Honor", **hashed)])
    pod |= pick([{}, {}, {"priorityClassName": "low"}, {"tolerations": [{"key": "special", "operator": "Exists"}]}])
    if dice.random() < 0.1:
        pod["hostNetwork"], pod["containers"][0]["ports"] = True, [{"containerPort": 80}]
    kind, count = pick(["Deployment"] * 3 + ["StatefulSet"] * 2 + ["Job"]), dice.randint(1, 7)
    rolling = {"rollingUpdate": {"maxSurge": pick([0, 1, "50%"]), "maxUnavailable": dice.randint(1, 2)}}
    spec = {
        "Deployment": {"replicas": count, "strategy": pick([{}, {"type": "Recreate"}, rolling])},
        "StatefulSet": {"replicas": count, "podManagementPolicy": pick(["OrderedReady", "Parallel"])},
        "Job": {"parallelism": count},
    }[kind]
    steps.append(workload(kind, "web", pod, **spec))
    # A Job waits out a back-off in real time before it replaces a pod.
    if kind == "Job":
        return [*steps, node("late", cpus), change(kind, "web", parallelism=dice.randint(1, 7))]
    if dice.random() < 0.4:
        steps.append(budget("web", **pick([{"minAvailable": 1}, {"minAvailable": "50%"}, {"maxUnavailable": 1}])))
    for turn in range(dice.randint(1, 3)):
        repair = change("Node", pick(names), taints=[{"key": "repair", "effect": "NoExecute"}])
        scale, late = change(kind, "web", replicas=dice.randint(0, 8)), node(f"late{turn}", cpus, pick("ab"))
        steps.append(
            pick([scale, scale, roll(kind, "web", turn), roll(kind, "web", turn), late, repair, ("drain", pick(names))])
        )
    return steps + [bare("urgent", takes("1500m") | {"priorityClassName": "mid"})] * (dice.random() < 0.3)
