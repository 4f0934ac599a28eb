scheduler: {capacity: {queues: {a: {capacity: 1}}}}
cluster: {agents: {n: {cpus: 100, mem: 100GiB, disk: 100GiB}}}
