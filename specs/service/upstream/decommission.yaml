name: 8 a pod that shrinks is decommissioned from its highest index down
extends: _hello-world.yaml
steps:
  - include: _deploy.yaml
  - restart_scheduler: {change: {pods: {world: {count: 0}}}}
  - expect_reconciled: [hello-0-server, world-0-server, world-1-server]
  - expect_reconciled: implicit
  - expect_killed_tasks: []
  - expect_plan: {plan: decommission, status: pending, phases: {in_order: [world-1, world-0]}}
  - always:
      - expect_plans: {all: [deploy, recovery, decommission]}
      - expect_plan: {plan: deploy, status: complete, phases: [hello, world], step_names: ["hello-0:[server]"]}
      - expect_plan: {plan: recovery, phases: []}
  - include: {file: _decommission-pod.yaml, with: {pod: world-1, agent: a3, other: world-0, other_is: pending}}
  - expect_known_tasks: [hello-0-server, world-0-server]
  - include: {file: _decommission-pod.yaml, with: {pod: world-0, agent: a2, other: world-1, other_is: complete}}
  - expect_known_tasks: [hello-0-server]
  - expect_plans: {incomplete: []}
