"""The example framework with one trait changed. Usage: variant.py NAME STATE_FILE."""

import asyncio
import contextlib
import os
import queue
import sys
import threading
import time
from pathlib import Path

from framework import Framework, post

VARIANTS = {}


def variant(cls):
    VARIANTS[cls.__name__] = cls
    return cls


variant(Framework)


@variant
class ReusesOffers(Framework):
    def launch(self, name, needed, offer):
        super().launch(name, needed, offer)
        super().launch(name + "-copy", needed, offer)


@variant
class Overcommits(Framework):
    def launch(self, name, needed, offer):
        super().launch(name, {**needed, "cpus": 100}, offer)


@variant
class NeverAcknowledges(Framework):
    def on_update(self, status):
        pass


@variant
class HoardsOffers(Framework):
    def call(self, kind, **member):
        if kind != "DECLINE":
            super().call(kind, **member)


@variant
class KillsOnAnotherThread(Framework):
    """Kills each task that it hears is running, after the callback has returned."""

    def delay(self):
        time.sleep(0.01)

    def on_update(self, status):
        super().on_update(status)
        if status["state"] == "TASK_RUNNING":
            threading.Thread(target=self.kill, args=[status["task_id"]]).start()

    def kill(self, task_id):
        self.delay()
        self.call("KILL", task_id=task_id)


@variant
class ComputesBeforeKilling(KillsOnAnotherThread):
    def delay(self):
        end = time.monotonic() + 0.6
        while time.monotonic() < end:
            pass


@variant
class KillsOnATimer(KillsOnAnotherThread):
    def delay(self):
        threading.Event().wait(0.6)


@variant
class HasASlowWorker(Framework):
    def run(self):
        self.doomed = queue.Queue()
        threading.Thread(target=self.work, daemon=True).start()
        super().run()

    def on_update(self, status):
        super().on_update(status)
        if status["state"] == "TASK_RUNNING":
            self.doomed.put(status["task_id"])

    def work(self):
        for task_id in iter(self.doomed.get, None):
            time.sleep(0.6)
            self.call("KILL", task_id=task_id)


@variant
class KillsFromAnEventLoop(Framework):
    """Its loop's first timer does nothing but set the second."""

    def run(self):
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        super().run()

    def on_update(self, status):
        super().on_update(status)
        if status["state"] == "TASK_RUNNING":
            later = self.loop.call_later
            self.loop.call_soon_threadsafe(later, 0.3, later, 0.3, lambda: self.kill(status["task_id"]))

    def kill(self, task_id):
        self.call("KILL", task_id=task_id)


@variant
class KillsOnATick(Framework):
    """It always has a timer, so that a new one does not show."""

    def run(self):
        self.due = {}
        threading.Thread(target=self.tick, daemon=True).start()
        super().run()

    def on_update(self, status):
        super().on_update(status)
        if status["state"] == "TASK_RUNNING":
            self.due[status["task_id"]["value"]] = time.monotonic() + 0.7

    def tick(self):
        while not threading.Event().wait(0.05):
            for task in [task for task, due in self.due.copy().items() if due < time.monotonic()]:
                del self.due[task]
                self.act(task)

    def act(self, task):
        self.call("KILL", task_id={"value": task})


@variant
class ReconcilesOnATick(KillsOnATick):
    def act(self, task):
        self.call("RECONCILE")


@variant
class CrashesOnATick(KillsOnATick):
    def act(self, task):
        os._exit(5)


@variant
class AnswersOffersLate(Framework):
    def on_offer(self, offer):
        threading.Timer(0.4, super().on_offer, [offer]).start()


@variant
class SlowCallbacks(Framework):
    def on_update(self, status):
        if status["state"] == "TASK_RUNNING":
            super().on_update(status)
            time.sleep(0.4)
            self.call("KILL", task_id=status["task_id"])
        else:
            super().on_update(status)


@variant
class DistrustsStrangers(Framework):
    def on_update(self, status):
        if status["task_id"]["value"] != "web":
            self.call("KILL", task_id=status["task_id"])
            self.call("RECONCILE", tasks=[{"task_id": status["task_id"]}])
        super().on_update(status)


@variant
class CrashesOnStrangers(Framework):
    def on_update(self, status):
        {"web": super().on_update}[status["task_id"]["value"]](status)


@variant
class CrashesOnOffers(Framework):
    def on_offer(self, offer):
        raise RuntimeError("no offers, please")


@variant
class HangsOnOffers(Framework):
    def on_offer(self, offer):
        time.sleep(600)


@variant
class FloodsOnOffers(Framework):
    def on_offer(self, offer):
        while True:
            print("x" * 1_000_000)


@variant
class CallsWithoutEnd(Framework):
    def on_offer(self, offer):
        while True:
            self.call("REVIVE")


@variant
class SendsTooMuch(Framework):
    def on_offer(self, offer):
        with contextlib.suppress(OSError):
            self.call("REVIVE", roles=["x" * 17 * 2**20])
        super().on_offer(offer)


@variant
class SendsNonsense(Framework):
    def on_offer(self, offer):
        self.call("KILL")
        super().on_offer(offer)


@variant
class SpeaksXml(Framework):
    def run(self):
        post({}, {"Content-Type": "text/xml"})
        time.sleep(600)


@variant
class LosesWorkOnRestart(Framework):
    def __init__(self, state_file):
        super().__init__(state_file)
        self.state["id"] = None


VARIANTS[sys.argv[1]](Path(sys.argv[2])).run()
