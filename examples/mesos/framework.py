"""A tiny Mesos framework on the v1 HTTP API, with only the standard library.

Usage: framework.py STATE_FILE, with the master's address in MESOS_MASTER.
It takes orders on standard input: `run NAME CPUS MEM`, `kill NAME` and `stop`.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def post(call: Json, headers: dict[str, str]) -> HTTPResponse:
    connection = HTTPConnection(os.environ["MESOS_MASTER"])
    body = json.dumps(call).encode()
    connection.request("POST", "/api/v1/scheduler", body, {"Content-Type": "application/json", **headers})
    return connection.getresponse()


def records(stream: HTTPResponse) -> Iterator[Json]:
    while length := stream.readline():
        yield json.loads(stream.read(int(length)))


class Framework:
    def __init__(self, state_file: Path) -> None:
        self.state_file = state_file
        self.state: Json = json.loads(state_file.read_text()) if state_file.exists() else {"id": None, "waiting": {}}
        self.stream_id = ""
        self.is_stopping = False
        self.lock = threading.Lock()

    def save(self) -> None:
        self.state_file.write_text(json.dumps(self.state))

    def call(self, kind: str, **member: object) -> None:
        call = {"type": kind, "framework_id": self.state["id"], kind.lower(): member}
        with post(call, {"Mesos-Stream-Id": self.stream_id}) as answer:
            if answer.status != HTTPStatus.ACCEPTED:
                print(f"{kind} got {answer.status}: {answer.read().decode()}", file=sys.stderr)

    def run(self) -> None:
        """Subscribes, and does so again whenever the stream ends."""
        threading.Thread(target=self.take_orders, daemon=True).start()
        while not self.is_stopping:
            info = {"user": "root", "name": "tiny", "id": self.state["id"], "failover_timeout": 3600}
            call = {"type": "SUBSCRIBE", "framework_id": self.state["id"], "subscribe": {"framework_info": info}}
            with post(call, {}) as stream:
                self.stream_id = stream.headers["Mesos-Stream-Id"]
                for event in records(stream):
                    with self.lock:
                        self.handle(event)

    def handle(self, event: Json) -> None:
        match event:
            case {"subscribed": {"framework_id": framework_id}}:
                self.state["id"] = framework_id
                self.save()
            case {"offers": {"offers": offers}}:
                for offer in offers:
                    self.on_offer(offer)
            case {"update": {"status": status}}:
                self.on_update(status)
            case {"error": {"message": message}}:
                sys.exit(message)

    def on_offer(self, offer: Json) -> None:
        """Launches the first waiting job that fits."""
        free = {each["name"]: each["scalar"]["value"] for each in offer["resources"] if is_free_scalar(each)}
        for name, needed in self.state["waiting"].items():
            if all(amount <= free.get(resource, 0) for resource, amount in needed.items()):
                self.launch(name, needed, offer)
                del self.state["waiting"][name]
                self.save()
                return
        self.call("DECLINE", offer_ids=[offer["id"]])

    def launch(self, name: str, needed: dict[str, float], offer: Json) -> None:
        resources = [{"name": key, "type": "SCALAR", "scalar": {"value": amount}} for key, amount in needed.items()]
        task = {
            "name": name,
            "task_id": {"value": name},
            "agent_id": offer["agent_id"],
            "resources": resources,
            "command": {"value": "sleep 1000"},
        }
        self.call("ACCEPT", offer_ids=[offer["id"]], operations=[{"type": "LAUNCH", "launch": {"task_infos": [task]}}])

    def on_update(self, status: Json) -> None:
        if "uuid" in status:
            self.call("ACKNOWLEDGE", agent_id=status["agent_id"], task_id=status["task_id"], uuid=status["uuid"])

    def take_orders(self) -> None:
        for line in sys.stdin:
            with self.lock:
                self.obey(line.split())

    def obey(self, order: list[str]) -> None:
        match order:
            case ["run", name, cpus, mem]:
                self.state["waiting"][name] = {"cpus": float(cpus), "mem": float(mem)}
                self.save()
                self.call("REVIVE")
            case ["kill", name]:
                self.call("KILL", task_id={"value": name})
            case ["stop"]:
                self.is_stopping = True
                self.call("TEARDOWN")
            case _:
                print("unknown order:", *order, file=sys.stderr)


def is_free_scalar(resource: Json) -> bool:
    return bool(resource["type"] == "SCALAR" and resource["role"] == "*")


if __name__ == "__main__":
    Framework(Path(sys.argv[1])).run()
