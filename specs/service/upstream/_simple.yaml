extends: ../_cluster.yaml
strict: true
scheduler: {service: {pods: {hello: {count: 1, tasks: {server: {cpus: 0.1, mem: 252}}}}}}
