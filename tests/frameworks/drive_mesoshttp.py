"""A framework on mesoshttp or its fork. Usage: drive_mesoshttp.py mesoshttp|avmesos."""

import importlib
import os
import sys
import threading

import orders

MesosClient = importlib.import_module(f"{sys.argv[1]}.client").MesosClient
client = MesosClient(mesos_urls=[f"http://{os.environ['MESOS_MASTER']}"])
waiting, agents = [], {}


def on_offers(offers):
    for offer in offers:
        if waiting:
            task = orders.task(waiting.pop(0), offer.get_offer()["agent_id"])
            agents[task["task_id"]["value"]] = task["agent_id"]["value"]
            offer.accept([task])
        else:
            offer.decline()


def kill(task_id):
    client.get_driver().kill(agents[task_id], task_id)


client.on(MesosClient.OFFERS, on_offers)
threading.Thread(target=orders.obey, args=[waiting.append, kill, client.tearDown], daemon=True).start()
client.register()
