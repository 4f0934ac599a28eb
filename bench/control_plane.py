"""A real Kubernetes control plane on loopback, from the programs that `.ci/kubernetes` installs."""

import http.client
import json
import os
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent.parent / "target/kubernetes/1.34/bin"
SEARCH_PATH = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
CONTROLLERS = "deployment,replicaset,statefulset,daemonset,job,disruption,nodelifecycle,taint-eviction-controller"
TOKEN = "test"


class Api:
    def __init__(self, port: int, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig
        # The server makes its own certificate.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, context=context)

    def send(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        self.connection.request(method, path, None if body is None else json.dumps(body), headers)
        answer = self.connection.getresponse()
        return answer.status, answer.read()

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        status, answer = self.send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path}: {answer!r}")
        return dict(json.loads(answer))

    def wait_until_ready(self) -> None:
        for _ in range(3000):
            with suppress(OSError):
                if all(self.send("GET", path)[0] == 200 for path in ("/readyz", "/api/v1/namespaces/default")):
                    return
            self.connection.close()
            time.sleep(0.02)
        raise RuntimeError("the API server did not start")


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def control_plane(with_controllers: bool) -> Iterator[Api]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(name: str, flags: str) -> None:
            quiet = subprocess.DEVNULL
            child = subprocess.Popen([PROGRAMS / name, *flags.split()], cwd=folder, env={}, stdout=quiet, stderr=quiet)
            stack.callback(child.wait)
            stack.callback(child.kill)

        client, peer, port = free_ports(3)
        store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        start(
            "etcd",
            f"--listen-client-urls={store} --advertise-client-urls={store} --listen-peer-urls={peers} --unsafe-no-fsync"
            f" --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}",
        )
        key = ["openssl", "ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out", "key"]
        subprocess.run(key, cwd=folder, env={"PATH": SEARCH_PATH}, check=True)
        (folder / "tokens").write_text(f"{TOKEN},test,test,system:masters\n")
        start(
            "kube-apiserver",
            f"--etcd-servers={store} --secure-port={port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1"
            " --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens --service-account-issuer=test"
            " --service-account-key-file=key --service-account-signing-key-file=key"
            " --disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        cluster = {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
        api = Api(port, folder / "kubeconfig")
        api.wait_until_ready()
        shared = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false --kube-api-qps=-1"
        start("kube-scheduler", shared)
        if with_controllers:
            # No kubelet sends heartbeats.
            patience = "--node-monitor-grace-period=24h --node-startup-grace-period=24h"
            start("kube-controller-manager", f"{shared} --controllers={CONTROLLERS} {patience}")
        yield api
