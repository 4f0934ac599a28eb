name: a pod that cannot work is refused
scheduler: {service: {pods: {hello: {count: 1, volume: <volume>, tasks: <tasks>}}}}
cases:
  - {code: bad-pod, volume: null, tasks: {}}
  - {code: bad-name, volume: null, tasks: {my server: {cpus: 1}}}
  - {code: bad-resources, volume: 0, tasks: {server: {cpus: 1}}}
  - {code: bad-resources, volume: null, tasks: {server: {cpus: 0}}}
  - {code: bad-resources, volume: null, tasks: {server: {cpus: -1}}}
  - {code: bad-resources, volume: null, tasks: {server: {gpus: 0.5}}}
  - {code: bad-resources, volume: null, tasks: {server: {cpus: 1, volume: 1, volumes: {data: 1}}}}
  - {code: bad-resources, volume: null, tasks: {server: {mem: 9223372036854775}}}
steps:
  - expect_refused: <code>
---
name: two pods cannot give their tasks the same name
scheduler: {service: {pods: {a: {count: 1, tasks: {0-b: {cpus: 1}}}, a-0: {count: 1, tasks: {b: {cpus: 1}}}}}}
steps:
  - expect_refused: bad-name
---
name: a plan that cannot work is refused
extends: _service.yaml
scheduler: {service: {plans: {<plan>: {phases: <phases>}}}}
cases:
  - {code: bad-plan, plan: recovery, phases: {one: {pod: hello}}}
  - {code: bad-plan, plan: decommission, phases: {one: {pod: hello}}}
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello, steps: []}}}
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello, steps: [[]]}}}
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello, steps: [[server], []]}}}
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello}, two: {pod: hello}}}
  - {code: unknown-pod, plan: deploy, phases: {one: {pod: world}}}
steps:
  - expect_refused: <code>
---
name: a name has 1 to 63 letters, digits, dashes, underscores and dots
scheduler: {service: {name: <service>, pods: {<pod>: {count: 1, tasks: {server: {cpus: 1}}}}}}
cases:
  - {service: my service, pod: hello}
  - {service: /, pod: hello}
  - {service: mine, pod: hello/world}
  - {service: mine, pod: this_name.has-64-characters-which-is-one-more-than-a-name-may-be}
steps:
  - expect_refused: bad-name
---
name: the longest name works, and ids start with `service` by default
extends: _cluster.yaml
scheduler:
  service: {pods: {this_name.has-63-characters-which-is-as-many-as-a-name-may-have: {count: 1, tasks: {server: {cpus: 1}}}}}
steps:
  - stabilize
  - expect_launched_tasks: {this_name*: {state: running, id: service__*, executor: service__*}}
---
name: a placement that does not parse is refused
extends: _service.yaml
scheduler: {service: {pods: {hello: {placement: <rule>}}}}
matrix: {rule: [hostname, ":UNIQUE", "zone:MAX_PER:0", "zone:MAX_PER:two", "zone:2"]}
steps:
  - expect_refused: bad-placement
---
name: an instance reserves all that its tasks and its executor take
scheduler:
  service:
    pods:
      db:
        count: 1
        volume: 1GiB
        volumes: {logs: 2GiB}
        tasks:
          server: {cpus: 1, mem: 1GiB, disk: 4GiB, gpus: 1, ports: 8080, custom: {fpga: 2}, volumes: {index: 8GiB}}
cluster: {agents: {a1: {cpus: 4, mem: 8GiB, disk: 100GiB, gpus: 2, ports: 8000-9000, custom: {fpga: 4}}}}
steps:
  - stabilize
  - expect_launched_tasks: {db-0-server: {cpus: 1, mem: 1GiB, disk: 12GiB, gpus: 1, ports: 8080, custom: {fpga: 2}}}
  - expect_agent:
      agent: a1
      reserved: {cpus: 1.1, mem: 1056MiB, disk: 15616MiB, gpus: 1, ports: 8080, custom: {fpga: 2}}
      volumes: 3
  - uninstall
  - stabilize
  - expect_agent: {agent: a1, reserved: {}, volumes: 0}
---
name: an offer must hold the executor too, and two offers are never combined
extends: _service.yaml
steps:
  - send_offer: {agent: [a1, a2], cpus: 1.099, mem: 288MiB, disk: 1280MiB}
  - expect_declined_offers: [a1, a2]
  - send_offer: {agent: a3, cpus: 1.1, mem: 288MiB, disk: 1280MiB}
  - expect_launched_tasks: {hello-0-server: {agent: a3}}
