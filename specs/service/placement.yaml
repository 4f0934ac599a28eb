# The first spec ports the zone tests of the `hdfs` and `cassandra` services in dcos-commons.
name: a pod with fixed zoning may change its zone rule, but not add or remove one
extends: _cluster.yaml
scheduler:
  service:
    pods:
      node: {count: 3, fixed_zoning: true, placement: <before>, tasks: {server: {cpus: 1, mem: 1GiB}}}
cases:
  - {before: "hostname:UNIQUE", after: "zone:MAX_PER:3", status: error}
  - {before: "zone:MAX_PER:3", after: "hostname:UNIQUE", status: error}
  - {before: "zone:MAX_PER:3", after: "zone:UNIQUE", status: pending}
  - {before: null, after: "zone:UNIQUE", status: error}
  - {before: "hostname:UNIQUE", after: "rack:UNIQUE", status: pending}
steps:
  - restart_scheduler: {change: {pods: {node: {placement: <after>}}}}
  - expect_plan: {plan: deploy, status: <status>}
---
name: a rule on an attribute caps each of its values, and rules out agents without it
scheduler:
  service:
    pods:
      node: {count: 5, placement: "zone:MAX_PER:2", tasks: {server: {cpus: 1, mem: 1GiB}}}
cluster:
  agents:
    bare: {cpus: 8, mem: 8GiB, disk: 10GiB}
    east: {count: 3, cpus: 8, mem: 8GiB, disk: 10GiB, attributes: {zone: east}}
    west: {count: 3, cpus: 8, mem: 8GiB, disk: 10GiB, attributes: {zone: west}}
steps:
  - stabilize
  - expect_launched_tasks: 4
  - expect_spread: {tasks: node-*, over: zone, each: 2}
  - expect_agent: {agent: bare, reserved: {}}
  - expect_plan: {plan: deploy, steps: {"node-4:[server]": prepared}}
---
name: an instance does not stand in the way of its own replacement
scheduler: {service: {pods: {node: {count: 2, placement: "hostname:UNIQUE", tasks: {server: {cpus: 1, mem: 1GiB}}}}}}
cluster: {agents: {n: {count: 2, cpus: 8, mem: 8GiB, disk: 10GiB}}}
steps:
  - stabilize
  - replace_pod: node-1
  - stabilize
  - expect_launched_tasks: [node-1-server]
  - expect_spread: {tasks: node-*, over: agent, distinct: 2}
---
name: a rule counts the instances of its own pod, whatever their state, for later schedulers too
extends: _two-pods.yaml
scheduler: {service: {pods: {hello: {count: 1}, world: {placement: "hostname:UNIQUE"}}}}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a1
  - expect_launched_tasks: [world-0-server]
  - send_status: {task: world-0-server, state: running}
  - restart_scheduler: {change: {pods: {hello: {count: 2}}}}
  - send_status: {task: hello-0-server, state: failed}
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - send_offer: a1
  - expect_declined_offers: [a1]
---
name: an instance that moves gives up its place
extends: _two-pods.yaml
steps:
  - include: _run-hello.yaml
  - replace_pod: hello-0
  - send_offer: a2
  - expect_launched_tasks: []
  - send_offer: a3
  - expect_launched_tasks: [hello-0-server]
  - replace_pod: hello-1
  - send_offer: a1
  - expect_launched_tasks: {hello-1-server: {agent: a1}}
---
name: a new rule moves nothing and allows recovery in place, but binds a replacement
extends: _service.yaml
scheduler: {service: {pods: {hello: {count: 2}}}}
steps:
  - send_offer: a1
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a1
  - send_status: {task: hello-1-server, state: running}
  - restart_scheduler: {change: {pods: {hello: {placement: "hostname:UNIQUE"}}}}
  - expect_plan: {plan: deploy, status: complete}
  - send_status: {task: hello-1-server, state: failed}
  - stabilize
  - expect_launched_tasks: {hello-1-server: {agent: a1}}
  - replace_pod: hello-1
  - send_offer: a1
  - expect_launched_tasks: []
---
name: a pod without fixed zoning may start to be placed by zone
extends: _service.yaml
steps:
  - restart_scheduler: {change: {pods: {hello: {placement: "zone:UNIQUE"}}}}
  - expect_plan: {plan: deploy, errors: []}
