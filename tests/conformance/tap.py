"""Runs kube-scheduler, and appends each pod that the mock API serves to the file named by PODS."""

import http.client
import json
import os
import sys
from pathlib import Path

server = json.loads(Path(os.environ["KUBECONFIG"]).read_text())["clusters"][0]["cluster"]["server"]
connection = http.client.HTTPConnection(server.removeprefix("http://"))
connection.request("GET", "/api/v1/pods?watch=true")
events = connection.getresponse()
if os.fork():
    os.execvp("kube-scheduler", ["kube-scheduler", *sys.argv[1:]])
with open(os.environ["PODS"], "ab", buffering=0) as pods:
    for line in events:
        pods.write(line)
