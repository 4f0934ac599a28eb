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
