scheduler: kubernetes
cluster: {agents: {n: {count: 2, cpus: 4, mem: 16Gi}}}
