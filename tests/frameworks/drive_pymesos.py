"""A framework on pymesos."""

import os

import orders
from pymesos import MesosSchedulerDriver, Scheduler

waiting = []


class OneAtATime(Scheduler):
    def resourceOffers(self, driver, offers):  # noqa: N802
        for offer in offers:
            if waiting:
                driver.launchTasks(offer["id"], [orders.task(waiting.pop(0), offer["agent_id"])])
            else:
                driver.declineOffer(offer["id"])


driver = MesosSchedulerDriver(OneAtATime(), {"user": "root", "name": "test"}, os.environ["MESOS_MASTER"])
driver.start()
orders.obey(waiting.append, lambda task_id: driver.killTask({"value": task_id}), driver.stop)
