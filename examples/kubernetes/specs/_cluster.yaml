scheduler:
  kubernetes: {config: ../deploy/scheduler.yaml}
cluster:
  agents:
    a: {count: 2, cpus: 4, mem: 16Gi, attributes: {topology.kubernetes.io/zone: a}}
    b: {count: 2, cpus: 4, mem: 16Gi, attributes: {topology.kubernetes.io/zone: b}}
