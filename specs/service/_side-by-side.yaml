# The two tasks of hello-0 are deployed each by its own step, and neither step waits for the other.
extends: _two-tasks.yaml
scheduler:
  service:
    plans:
      deploy:
        strategy: parallel
        phases: {server: {pod: hello, steps: [[server]]}, helper: {pod: hello, steps: [[helper]]}}
