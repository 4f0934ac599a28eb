# The `helloworld` service of dcos-commons. `strict` fails any launch, kill or release that a spec does not expect.
extends: ../_cluster.yaml
strict: true
scheduler:
  service:
    pods:
      hello:
        count: 1
        placement: hostname:UNIQUE
        tasks:
          server: {cpus: 0.1, mem: 252, volume: 25, env: {SLEEP_DURATION: 1000}}
      world:
        count: 2
        allow_decommission: true
        placement: hostname:UNIQUE
        tasks:
          server: {cpus: 0.2, mem: 512, volumes: {one: 25, two: 25}, readiness_check: true, env: {SLEEP_DURATION: 1000}}
