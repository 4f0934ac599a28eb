scheduler:
  process:
    command: [python3, ../scheduler.py]
    declares:
      - submit: {arguments: {name: task, resources: resources}}
      - expect_waiting: {answer: [text]}
