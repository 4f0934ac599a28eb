# Nothing tells a scheduler that its suppress was lost until another offer comes, and its declines put that off for
# an hour.
name: a lost suppress is made good at the next offer
extends: ../service/_service.yaml
steps:
  - drop_calls: {suppress: 2}
  - stabilize
  - expect_suppressed: false
  - drop_calls: {suppress: 0}
  - stabilize: {for: 61m}
  - expect_suppressed: true
