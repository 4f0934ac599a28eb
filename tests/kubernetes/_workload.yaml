# Applies a workload whose pods have the label `app: NAME`.
steps:
  - apply:
      apiVersion: apps/v1
      kind: <kind>
      metadata: {name: <name>}
      spec:
        replicas: <replicas>
        selector: {matchLabels: {app: <name>}}
        template:
          metadata: {labels: {app: <name>}}
          spec: <pod>
