extends: _cluster.yaml
scheduler:
  service:
    pods:
      hello:
        count: 2
        tasks:
          first: {cpus: 0.1, mem: 252}
          second: {cpus: 0.1, mem: 252}
          third: {cpus: 0.1, mem: 252}
