name: a replacement takes the room of the old footprint on a full cluster
scheduler: {service: {pods: {hello: {count: 1, tasks: {server: {cpus: 1, mem: 256MiB, volume: 1GiB}}}}}}
cluster: {agents: {a1: {cpus: 1.5, mem: 1GiB, disk: 2GiB}}}
steps:
  - stabilize
  - replace_pod: hello-0
  - send_status: {task: hello-0-server, state: killed}
  - send_offer: a1
  - expect_unreserved_tasks: [hello-0-server]
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
---
name: a replaced pod leaves nothing behind
extends: _service.yaml
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - replace_pod: hello-0
  - send_offer: a2
  - stabilize
  - expect_no_violation
---
name: a replace frees a pod that waits for its old agent
extends: _service.yaml
steps:
  - include: _run-on-a1.yaml
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a2
  - expect_declined_offers: [a2]
  - replace_pod: hello-0
  - send_offer: a3
  - expect_launched_tasks: {hello-0-server: {agent: a3}}
---
name: another framework's volume in the same role is left alone
extends: _service.yaml
cluster: {agents: {a1: {cpus: 0.5, reserved: [{owner: other, disk: 1GiB, volume: theirs}]}}}
steps:
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: an operator cannot replace what is not there
extends: _service.yaml
cases:
  - {pod: hello-0, code: not-launched}
  - {pod: hello-1, code: unknown-pod}
steps:
  - replace_pod: <pod>
  - expect_refused: <code>
