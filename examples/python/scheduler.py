"""A first-fit scheduler for schedspec's `process` adapter: each offer goes to the oldest waiting jobs that fit.

It reads one JSON message a line, writes its calls likewise, and ends each turn with `done`. Log to standard error.
"""

import json
import sys
from typing import Any

Json = dict[str, Any]

SCALARS = ("cpus", "mem", "disk", "gpus")


class RefusedError(Exception):
    """A "no" with a code and a cause. Specs check the code with `expect_refused`."""


def send(kind: str, **members: object) -> None:
    print(json.dumps({"type": kind, **members}))


def take(needed: Json, left: Json) -> bool:
    """Subtracts what is needed from what is left, if it fits. Amounts have three decimals."""
    rest = {name: round(left.get(name, 0) - needed.get(name, 0), 3) for name in SCALARS}
    fits: bool = min(rest.values()) >= 0
    if fits:
        left.update(rest)
    return fits


class FirstFit:
    def __init__(self) -> None:
        self.waiting: list[Json] = []

    def handle(self, message: Json) -> object:
        """Reacts to one message, and returns the answer if it needs one."""
        match message:
            case {"type": "start", "store": store}:
                self.waiting = json.loads(store.get("waiting", "[]"))
                return {"protocol": 1, "steps": ["submit", "expect_waiting"]}
            case {"type": "request", "step": "submit", "arguments": job}:
                self.submit(job)
            case {"type": "question", "step": "expect_waiting"}:
                return [job["name"] for job in self.waiting]
            case {"type": "offers", "offers": offers}:
                for offer in offers:
                    self.fill(offer)
        return None

    def submit(self, job: Json) -> None:
        needed = job["resources"]
        if not needed or not all(name in SCALARS and amount > 0 for name, amount in needed.items()):
            raise RefusedError("bad-resources", f"{job['name']} must ask for some of {', '.join(SCALARS)}")
        self.waiting.append(job)
        self.save()
        # Offers that were declined earlier may fit this job.
        send("revive")

    def fill(self, offer: Json) -> None:
        tasks, passed_over = [], []
        for job in self.waiting:
            if take(job["resources"], offer["resources"]):
                tasks.append({**job, "agent": offer["agent"]})
            else:
                passed_over.append(job)
        if tasks:
            self.waiting = passed_over
            self.save()
            send("accept", offers=[offer["id"]], operations=[{"type": "launch", "tasks": tasks}])
        else:
            send("decline", offers=[offer["id"]])

    def save(self) -> None:
        """The store outlives `restart_scheduler`."""
        send("save", key="waiting", value=json.dumps(self.waiting))


def main() -> None:
    scheduler = FirstFit()
    for line in sys.stdin:
        message = json.loads(line)
        try:
            send("done", turn=message["turn"], answer=scheduler.handle(message))
        except RefusedError as refusal:
            code, cause = refusal.args
            send("done", turn=message["turn"], refusal={"code": code, "message": cause})
        sys.stdout.flush()


if __name__ == "__main__":
    main()
