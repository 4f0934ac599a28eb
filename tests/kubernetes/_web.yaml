steps:
  - include:
      file: _workload.yaml
      with: {kind: Deployment, name: web, replicas: 2, pod: {containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}}
  - stabilize
