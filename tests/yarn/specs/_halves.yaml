scheduler: {yarn: {config: _halves.properties}}
cluster: {agents: {n: {count: 2, cpus: 8, mem: 10GiB}}}
