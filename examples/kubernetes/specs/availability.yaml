name: web stays up through a drain and a rollout
extends: _cluster.yaml
steps:
  - apply: ../deploy/web.yaml
  - stabilize
  - always: [{expect_tasks: {deployment/web: {state: running, count: {min: 3}}}}]
  - drain: {hosting: web-0}
  - stabilize
  - rollout_restart: deployment/web
  - stabilize
  - expect_tasks: {deployment/web: running}
  - expect_spread: {tasks: deployment/web, over: topology.kubernetes.io/zone, each: 2}
---
name: web survives the loss of a zone
extends: _cluster.yaml
steps:
  - apply: ../deploy/web.yaml
  - stabilize
  - lose_agent: {attributes: {topology.kubernetes.io/zone: a}}
  - expect_tasks: {deployment/web: {state: running, count: 2}}
  - stabilize
  - expect_tasks: {deployment/web: {state: running, count: 4}}
