preemption: {}
min_allocation: {cpus: 1, mem: 1GiB}
queues: {a: {capacity: 50%}, b: {capacity: 50%}}
