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
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello, steps: [[]]}}}
  - {code: bad-plan, plan: deploy, phases: {one: {pod: hello}, two: {pod: hello}}}
  - {code: unknown-pod, plan: deploy, phases: {one: {pod: world}}}
steps:
  - expect_refused: <code>
