extends: _service.yaml
scheduler:
  service:
    pods: {hello: {tasks: {backup: {cpus: 0.5, mem: 64MiB, goal: finish}}}}
    plans:
      deploy: {phases: {hello: {pod: hello, steps: [[server]]}}}
      backup: {phases: {hello: {pod: hello, steps: [[backup]]}}}
