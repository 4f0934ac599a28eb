name: scripted refuses a step that it cannot make a call of
extends: _strict.yaml
cases:
  - {step: {decline: [a2]}, code: unknown-offer}
  - {step: {acknowledge: db}, code: unknown-update}
  - {step: {launch_directly: [{name: db, cpus: 1}]}, code: unknown-agent}
  - {step: {accept: [{id: nothing}]}, code: unknown-operation}
  - {step: {accept: [{reserve: [], unreserve: []}]}, code: unknown-operation}
  - {step: {launch: {name: db, reserved: [{cpus: 9000000000000000}, {cpus: 9000000000000000}]}}, code: too-large}
steps:
  - send_offer: a1
  - <step>
  - expect_refused: <code>
  - decline
---
name: scripted forgets an offer that has ended
extends: _strict.yaml
matrix:
  end: [decline, {rescind_offer: a1}, disconnect, subscribe]
steps:
  - send_offer: a1
  - <end>
  - accept
  - expect_refused: unknown-offer
