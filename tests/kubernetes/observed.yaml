# Placements that were observed on a real control plane.
name: K1 a tainted node counts towards skew
scheduler: kubernetes
cases: [{policy: Ignore, running: 3, pending: 4}, {policy: Honor, running: 7, pending: 0}]
cluster:
  agents:
    w: {count: 3, cpus: 4, mem: 16Gi}
    cp: {cpus: 4, mem: 16Gi, taints: ["control-plane:NoSchedule"]}
steps:
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: web
        replicas: 7
        pod:
          containers: [{name: c, image: c}]
          topologySpreadConstraints:
            - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: <policy>, labelSelector: {matchLabels: {app: web}}}
  - stabilize
  - expect_tasks: {web-*: {state: running, count: <running>}}
  - expect_tasks: {web-*: {state: pending, why: "*3 node(s) didn't match pod topology spread*", count: <pending>}}
---
name: K2 anti-affinity blocks a rolling update
scheduler: kubernetes
cluster: {agents: {n: {count: 3, cpus: 4, mem: 16Gi}}}
steps:
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: web
        replicas: 3
        pod:
          containers: [{name: c, image: c}]
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]
  - stabilize
  - patch: {object: deployment/web, merge: {spec: {template: {spec: {containers: [{name: c, image: d}]}}}}}
  - stabilize
  - expect_tasks: {web-*: {state: running, count: 3}, web-3: {state: pending, why: "*anti-affinity*"}}
  - patch: {object: deployment/web, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}
  - stabilize
  - expect_tasks: {web-*: running, web-0: killed, web-1: killed, web-2: killed}
  - expect_spread: {tasks: web-*, over: agent, each: 1}
---
name: K3 a finished init container still holds its request
scheduler: kubernetes
cluster: {agents: {n: {cpus: 4, mem: 16Gi}}}
steps:
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: web
        replicas: 1
        pod:
          initContainers: [{name: i, image: c, resources: {requests: {cpu: 3}}}]
          containers: [{name: c, image: c, resources: {requests: {cpu: 30m}}}]
  - stabilize
  - scale: {object: deployment/web, replicas: 2}
  - expect_tasks: {web-0: running, web-1: {state: pending, why: "*1 Insufficient cpu*"}}
---
name: K4 preemption breaks a disruption budget
scheduler: kubernetes
cluster: {agents: {n1: {cpus: 2, mem: 16Gi}}}
steps:
  - apply:
      - _classes.yaml
      - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: db, labels: {app: db}}
        spec: {priorityClassName: low, containers: [{name: c, image: c, resources: {requests: {cpu: 2}}}]}
  - add_agent: {n2: {cpus: 2, mem: 16Gi}}
  - launch_task: {name: batch, cpus: 2, priority_class: mid}
  - stabilize
  - evict: db
  - expect_refused: disruption-budget
  - launch_task: {name: urgent-1, cpus: 2, priority_class: high}
  - expect_killed_tasks: [batch]
  - stabilize
  - launch_task: {name: urgent-2, cpus: 2, priority_class: high}
  - expect_killed_tasks: [db]
  - stabilize
  - expect_tasks: {urgent-1: {agent: n2, state: running}, urgent-2: {agent: n1, state: running}}
---
name: K5 bare pods under <strategy>
scheduler:
  kubernetes:
    config: {profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: <strategy>}}}]}]}
cases: [{strategy: LeastAllocated, beside: 2, big: pending}, {strategy: MostAllocated, beside: 6, big: running}]
cluster: {agents: {n: {count: 3, cpus: 4, mem: 16Gi}}}
steps:
  - launch_task: {name: small, count: 6, cpus: 500m, mem: 2Gi}
  - launch_task: {name: big, cpus: 3500m, mem: 2Gi}
  - stabilize
  - expect_tasks: {small-*: {agent: {hosting: small-0}, count: <beside>}, big: <big>}
---
name: K5 a Deployment under MostAllocated, with <defaulting> constraints
scheduler:
  kubernetes:
    config:
      profiles:
        - pluginConfig:
            - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}
            - {name: PodTopologySpread, args: {defaultingType: <defaulting>}}
cases: [{defaulting: System, beside: 2, big: pending}, {defaulting: List, beside: 6, big: running}]
cluster: {agents: {n: {count: 3, cpus: 4, mem: 16Gi}}}
steps:
  - include:
      file: _workload.yaml
      with: {kind: Deployment, name: small, replicas: 6, pod: {containers: [{name: c, image: c, resources: {requests: {cpu: 500m, memory: 2Gi}}}]}}
  - launch_task: {name: big, cpus: 3500m, mem: 2Gi}
  - stabilize
  - expect_tasks: {small-*: {agent: {hosting: small-0}, count: <beside>}, big: <big>}
---
name: K6 a volume ties a pod to its zone
scheduler: kubernetes
cluster:
  agents:
    a1: {cpus: 4, mem: 16Gi, attributes: {zone: a}}
    b1: {cpus: 4, mem: 16Gi, attributes: {zone: b}}
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          storageClassName: local
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          local: {path: /data}
          nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec: {containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}
          volumeClaimTemplates:
            - {metadata: {name: data}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - stabilize
  - expect_tasks: {db-0: {agent: a1, state: running}}
  - cordon: a1
  - evict: db-0
  - stabilize
  - expect_tasks: {db-0: {state: pending, why: "*node affinity*unschedulable*"}}
  - add_agent: {a2: {cpus: 4, mem: 16Gi, attributes: {zone: a}}}
  - expect_tasks: {db-0: {agent: a2}}
---
name: K7 a DaemonSet is shut out of a full node
scheduler: kubernetes
cluster: {agents: {n1: {cpus: 2, mem: 16Gi}, n2: {cpus: 2, mem: 16Gi}}}
steps:
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: web
        replicas: 2
        pod: {nodeSelector: {kubernetes.io/hostname: n1}, containers: [{name: c, image: c, resources: {requests: {cpu: 2}}}]}
  - apply: _classes.yaml
  - include:
      file: _workload.yaml
      with: {kind: DaemonSet, name: logs, replicas: null, pod: {containers: [{name: c, image: c, resources: {requests: {cpu: 200m}}}]}}
  - stabilize
  - expect_tasks: {logs-n2: running, logs-n1: {state: pending, why: "*1 Insufficient cpu*"}}
  - patch: {object: daemonset/logs, merge: {spec: {template: {spec: {priorityClassName: high}}}}}
  - stabilize
  - expect_tasks: {daemonset/logs: {state: running, count: 2}, deployment/web: {state: pending, count: 2}}
---
name: K8 matchLabelKeys keeps a rolling update within maxSkew
scheduler: kubernetes
cluster: {agents: {n: {count: 3, cpus: 4, mem: 16Gi}}}
steps:
  - include:
      file: _workload.yaml
      with:
        kind: Deployment
        name: web
        replicas: 5
        pod:
          containers: [{name: c, image: c, resources: {requests: {cpu: 100m}}}]
          topologySpreadConstraints:
            - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}
  - stabilize
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
  - include: _rollout.yaml
