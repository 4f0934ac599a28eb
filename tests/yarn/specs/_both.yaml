# The same queues on either scheduler. A spec gives `scheduler` and `config`.
scheduler: {<scheduler>: <config>}
cluster: {agents: {n: {count: 2, cpus: 8, mem: 10GiB}}}
