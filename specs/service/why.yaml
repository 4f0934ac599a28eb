name: a task says what it waits for
scheduler:
  service:
    pods:
      web: {count: 3, placement: "hostname:UNIQUE", tasks: {server: {cpus: 1, mem: 1GiB}}}
cluster: {agents: {a1: {cpus: 8, mem: 8GiB, disk: 10GiB}}}
steps:
  - stabilize
  - expect_tasks:
      web-0-server: running
      web-1-server: {why: "no offer has had {cpus: 1.1, mem: 1056MiB, *the rule `hostname:UNIQUE` allows (places full: 1)"}
      web-2-server: {why: the plan deploy has earlier steps that are not complete}
