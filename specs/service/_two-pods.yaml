extends: _cluster.yaml
scheduler:
  service:
    pods:
      hello: {count: 2, placement: "hostname:UNIQUE", tasks: {server: {cpus: 1, mem: 256MiB}}}
      world: {count: 1, tasks: {server: {cpus: 1, mem: 256MiB}}}
