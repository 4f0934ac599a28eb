"""Plays a scenario on a real control plane, with a stand-in for the kubelets."""

import subprocess
import time

from control_plane import PROGRAMS

GROUPS = {
    "Deployment": "apis/apps/v1",
    "ReplicaSet": "apis/apps/v1",
    "StatefulSet": "apis/apps/v1",
    "DaemonSet": "apis/apps/v1",
    "Job": "apis/batch/v1",
    "PodDisruptionBudget": "apis/policy/v1",
    "LimitRange": "api/v1",
    "Pod": "api/v1",
    "Node": "api/v1",
}
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


class Real:
    def __init__(self, api, namespace, patience):
        self.api, self.namespace, self.patience = api, namespace, patience
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})

    def path(self, kind):
        scope = "" if kind == "Node" else f"namespaces/{self.namespace}/"
        return f"/{GROUPS[kind]}/{scope}{kind.lower()}s"

    def play(self, verb, argument):
        """Returns the pods once they have settled, and whether a budget blocked the step."""
        if verb == "apply":
            self.api.call("POST", self.path(argument["kind"]), argument)
            if argument["kind"] == "Node":
                return None, False
        elif verb == "patch":
            self.api.call("PATCH", f"{self.path(argument[0])}/{argument[1]}", argument[2])
        else:
            self.api.call("PATCH", f"{self.path('Node')}/{argument}", {"spec": {"unschedulable": True}})
            return self.settle(drained=argument)
        return self.settle()

    def settle(self, drained=None):
        seen, since, leaving = None, time.monotonic(), None
        while True:
            pods, is_blocked = self.api.call("GET", self.path("Pod"))["items"], False
            if leaving is None:
                on_node = [pod for pod in pods if drained and pod["spec"].get("nodeName") == drained]
                leaving = {pod["metadata"]["uid"] for pod in on_node if pod["metadata"]["labels"]["app"] != "logs"}
            for pod in pods:
                name = pod["metadata"]["name"]
                path = f"{self.path('Pod')}/{name}"
                if "deletionTimestamp" in pod["metadata"]:
                    only = {"uid": pod["metadata"]["uid"]}
                    self.api.send("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": only})
                elif "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending":
                    self.api.send("PATCH", f"{path}/status", {"status": READY})
                elif pod["metadata"]["uid"] in leaving:
                    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
                    is_blocked |= self.api.send("POST", f"{path}/eviction", eviction)[0] == 429
            versions = [pod["metadata"]["resourceVersion"] for pod in pods]
            if versions != seen or any("conditions" not in pod["status"] for pod in pods):
                seen, since = versions, time.monotonic()
            elif time.monotonic() - since > self.patience:
                return pods, is_blocked
            time.sleep(0.08)

    def snapshot(self):
        kinds = "nodes,priorityclasses,limitranges,pods,deployments,replicasets,statefulsets,daemonsets,jobs,pdb"
        flags = ["--kubeconfig", self.api.kubeconfig, "--cache-dir", self.api.kubeconfig.parent, "-n", self.namespace]
        return subprocess.check_output([PROGRAMS / "kubectl", "get", kinds, "-o", "yaml", *flags], env={}, text=True)

    def clear(self):
        for kind in [*GROUPS, "ReplicaSet", "Pod"]:
            self.api.call("DELETE", self.path(kind), {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
