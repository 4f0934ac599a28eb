"""Puts Dask's own scheduler under schedspec's `process` adapter. It opens no socket, and an agent is a worker."""

import asyncio
import json
import sys
from typing import Any

from dask.task_spec import Task, TaskRef  # type: ignore[import-not-found]
from distributed import Scheduler  # type: ignore[import-not-found]

Json = dict[str, Any]
WORKER: Json = {"status": "running", "now": 0, "resources": {}, "memory_limit": 0, "services": {}, "versions": {}}
WORKER |= {"metrics": {}, "local_directory": "", "nanny": "", "extra": {}, "resolve_address": False, "stimulus_id": "+"}
GRAPH: Json = {"start": 0, "client": "spec", "global_annotations": None, "submitting_task": None, "span_metadata": {}}


def send(kind: str, **members: object) -> None:
    print(json.dumps({"type": kind, **members}), flush=kind == "done")


class Nowhere:
    async def write(self, message: object) -> None:
        """A worker needs no greeting."""


class Dask(Scheduler):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(extensions={}, validate=True)
        self.launches: dict[str, Json] = {}

    def do_nothing(self, *arguments: object, **options: object) -> None:
        """There is no dashboard, and workers send no metrics."""

    start_http_server = heartbeat_worker = do_nothing

    def coerce_address(self, address: str, resolve: bool = False) -> str:
        return str(self.aliases.get(address, address))  # No name is looked up.

    async def handle_worker(self, comm: object, worker: str) -> None:
        """A worker's messages come as statuses."""

    def send_all(self, client_msgs: Json, worker_msgs: dict[str, list[Json]]) -> None:
        for worker, message in ((to, each) for to in worker_msgs for each in worker_msgs[to]):
            if message["op"] == "compute-task":
                key, run = message["key"], f"{message['key']}.{len(self.launches)}"
                self.launches[run] = {"key": key, "worker": worker, "run_id": message["run_id"], "stimulus_id": run}
                send("launch", task={"name": key, "id": run, "agent": self.workers[worker].name})
            for run, launch in self.launches.items() if message["op"] == "free-keys" else ():
                if launch.get("worker") == worker and launch["key"] in message["keys"]:
                    send("kill", task=run)

    def submit(self, job: Json) -> None:
        keys = [job["name"]] if job["count"] is None else [f"{job['name']}-{at}" for at in range(job["count"])]
        graph = {key: Task(key, print, *map(TaskRef, job["after"] or [])) for key in keys}
        given = {kind: dict.fromkeys(keys, job[kind]) for kind in ("retries", "workers") if job[kind]}
        order = {key: at for at, key in enumerate(keys)}
        self._create_taskstate_from_graph(
            dsk=graph, keys=set(keys), ordered=order, annotations_by_type=given, stimulus_id="submit", **GRAPH
        )

    async def handle(self, message: Json) -> object:
        match message:
            case {"type": "registered", "agents": agents}:
                for agent in agents:
                    await self.handle({"type": "agent_added", "agent": agent})
            case {"type": "agent_added", "agent": {"name": name, "total": {"cpus": cpus}}} if name not in self.aliases:
                address = f"tcp://{name}:1"
                await self.add_worker(Nowhere(), address=address, server_id=name, name=name, nthreads=cpus, **WORKER)
            case {"type": "agent_lost", "agent": name}:
                await self.remove_worker(self.aliases[name], stimulus_id="lost", close=False)
            case {"type": "status", "task": run, "state": "finished" | "failed" | "lost" | "killed" as state}:
                launch, self.launches[run] = self.launches[run], {}
                if launch and state == "finished":
                    self.handle_task_finished(**launch, nbytes=1, type=b"", typename="", metadata={}, startstops=[])
                elif launch and state in ("failed", "lost"):
                    self.handle_task_erred(**launch, exception="failed", traceback="", exception_text="failed")
            case {"type": "status", "task": run, "state": "dropped" | "gone"}:
                send("set_timer", name=run, after=30)  # The worker never answers, and the request times out.
            case {"type": "timer", "name": run}:
                await self.handle({"type": "status", "task": run, "state": "failed"})
            case {"type": "request", "arguments": job}:
                self.submit(job)
            case {"type": "question", "arguments": {"task": key}}:
                return {"state": self.tasks[key].state}
            case {"type": "why", "task": key}:
                return f"its state in Dask is {self.tasks[key].state}"
        return None


async def main() -> None:
    hello = {"protocol": 1, "steps": ["submit", "expect_key"], "takes_offers": False, "explains": True}
    for message in map(json.loads, sys.stdin):
        if message["type"] == "start":
            dask = Dask()
            send("done", turn=message["turn"], answer=hello | {"starts_again": True})
        else:
            send("done", turn=message["turn"], answer=await dask.handle(message))


asyncio.run(main())
