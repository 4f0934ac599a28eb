extends: _cluster.yaml
scheduler:
  service:
    pods:
      hello:
        count: 1
        allow_decommission: true
        tasks:
          server: {cpus: 1, mem: 256MiB, volume: 1GiB}
          helper: {cpus: 0.5, mem: 64MiB, essential: false}
