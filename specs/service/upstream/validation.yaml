name: 7 a pod cannot shrink unless it allows that
extends: _hello-world.yaml
steps:
  - include: _deploy.yaml
  - restart_scheduler: {change: {pods: {hello: {count: 0}}}}
  - expect_reconciled: [hello-0-server, world-0-server, world-1-server]
  - expect_reconciled: implicit
  - send_offer: a4
  - expect_declined_offers: [a4]
  - expect_killed_tasks: []
  - expect_plan: {plan: deploy, status: error, errors: ["`hello` has 0 instances, but needs at least 1 *"]}
---
name: 12 a valid placement rule deploys
extends: _hello-world.yaml
scheduler: {service: {pods: {hello: {placement: hostname:UNIQUE}}}}
steps:
  - include: _deploy.yaml
---
name: 13 a new service with an invalid placement rule does not start
extends: _hello-world.yaml
scheduler: {service: {pods: {hello: {placement: hostname:SOMETIMES}}}}
steps:
  - expect_refused: bad-placement
---
name: 14 a change to an invalid placement rule puts the deploy plan in error
extends: _hello-world.yaml
steps:
  - include: _deploy.yaml
  - restart_scheduler: {change: {pods: {hello: {placement: hostname:SOMETIMES}}}}
  - expect_plan: {plan: deploy, status: error}
