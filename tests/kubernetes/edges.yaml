name: a pod with <fault> is refused
extends: _nodes.yaml
cases:
  - {fault: no image, pod: {containers: [{name: c}]}}
  - {fault: a bad name, pod: {containers: [{name: C_1, image: c}]}}
  - {fault: a name twice, pod: {containers: [{name: c, image: c}, {name: c, image: c}]}}
  - {fault: no volume, pod: {containers: [{name: c, image: c, volumeMounts: [{name: v, mountPath: /v}]}]}}
  - {fault: no restarts, pod: {restartPolicy: Never, containers: [{name: c, image: c}]}}
  - {fault: a bad label, pod: {nodeSelector: {zone: a b}, containers: [{name: c, image: c}]}}
  - {fault: no room, pod: {nodeName: n-0, containers: [{name: c, image: c, resources: {requests: {cpu: 5}}}]}}
  - {fault: another node, pod: {nodeName: n-0, nodeSelector: {a: b}, containers: [{name: c, image: c}]}}
steps:
  - include: {file: _workload.yaml, with: {kind: Deployment, name: web, replicas: 1, pod: <pod>}}
  - expect_refused: invalid-object
---
name: a manifest is read as YAML 1.1, and an empty label is still asked for
extends: _nodes.yaml
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        hostNetwork: no
        nodeSelector:
          zone:
        containers: [{name: c, image: c}]
  - expect_tasks: {p: {why: "*didn't match*"}}
---
name: a node that is <ready> to be ready takes no pod
scheduler: kubernetes
matrix: {ready: [Unknown, "False"]}
steps:
  - apply:
      apiVersion: v1
      kind: Node
      metadata: {name: dead}
      status: {allocatable: {cpu: 1, pods: 1}, conditions: [{type: Ready, status: <ready>}]}
  - launch_task: {name: p, cpus: 1}
  - expect_tasks: {p: {why: "*untolerated taint*"}}
---
name: a pod that a snapshot shows as unready stays so, and its budget blocks a drain
extends: _nodes.yaml
steps:
  - apply:
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, selector: {}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: well, uid: a}
        spec: {nodeName: n-0, containers: [{name: c, image: c}]}
        status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: ill, uid: b}
        spec: {nodeName: n-1, containers: [{name: c, image: c}]}
        status: {phase: Running, conditions: [{type: Ready, status: "False"}]}
  - stabilize
  - drain: n-0
  - expect_refused: disruption-budget
  - send_status: {task: ill, state: running, ready: true}
  - drain: n-0
  - expect_tasks: {well: killed}
---
name: a pod does not start while another node has its ReadWriteOnce volume
extends: _nodes.yaml
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: disk.example}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: db
        replicas: 2
        pod:
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
          containers: [{name: c, image: c, resources: {requests: {cpu: 3}}}]
  - stabilize
  - expect_tasks: {db-0: running, db-1: staging}
  - kill_task: db-0
  - stabilize
  - expect_tasks: {db-1: running, db-2: staging}
---
name: a bare stabilize sits out a long grace period
extends: _nodes.yaml
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {terminationGracePeriodSeconds: 7200, containers: [{name: c, image: c}]}}
  - stabilize
  - kill_task: p
  - stabilize
  - expect_tasks: {p: killed}
---
name: a Deployment leaves the first names to a StatefulSet of its name
extends: _nodes.yaml
steps:
  - include: {file: _workload.yaml, with: {kind: StatefulSet, name: web, replicas: 2, pod: {containers: [{name: c, image: c}]}}}
  - include: _web.yaml
  - expect_tasks: {statefulset/web: {state: running, count: 2}, deployment/web: {state: running, count: 2}, web-3: running}
