name: pods leave a lost node when their toleration runs out
extends: _nodes.yaml
steps:
  - include: _web.yaml
  - lose_agent: {hosting: web-0}
  - stabilize: {for: 299s}
  - expect_launched_tasks: []
  - stabilize: {for: 1s}
  - expect_launched_tasks: [web-2]
  - return_agent: {hosting: web-0}
  - stabilize
  - expect_tasks: {web-0: killed, web-*: {state: running, count: 2}}
---
name: a NoExecute taint empties a node at once, and a pod terminates for its grace period
extends: _nodes.yaml
steps:
  - include: _web.yaml
  - change_agent: {hosting: web-0, taints: ["repair=yes:NoExecute"]}
  - expect_launched_tasks: [web-2]
  - stabilize: {for: 29s}
  - expect_tasks: {web-0: killing}
  - stabilize: {for: 1s}
  - expect_tasks: {web-0: killed}
---
name: a drain waits for replacements, and is refused when there is no room for them
extends: _nodes.yaml
steps:
  - include: _web.yaml
  - apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  - always: [{expect_tasks: {web-*: {state: running, count: {min: 1}}}}]
  - drain: n-0
  - stabilize
  - expect_tasks: {web-*: {agent: n-1, state: running, count: 2}}
  - drain: n-1
  - expect_refused: disruption-budget
  - uncordon: n-0
  - drain: n-1
  - stabilize
  - expect_tasks: {web-*: {agent: n-0, state: running, count: 2}}
---
name: Recreate ends every old pod before it makes a new one
extends: _nodes.yaml
steps:
  - include: _web.yaml
  - patch: {object: deploy/web, merge: {spec: {strategy: {type: Recreate}}}}
  - rollout_restart: deployment/web
  - expect_launched_tasks: []
  - stabilize
  - expect_launched_tasks: [web-2, web-3]
---
name: a workload's name stands for its own pods alone
extends: _nodes.yaml
steps:
  - include: _web.yaml
  - launch_task: {name: web-api, count: 3, cpus: 100m}
  - expect_tasks: {deployment/web: {count: 2}, web-*: {count: 5}}
  - scale: {object: deployment/web, replicas: 1}
  - expect_tasks: {deployment/web: {count: 1}}
---
name: a StatefulSet starts in order, and replaces a pod under its name once it is gone
extends: _nodes.yaml
steps:
  - include:
      file: _workload.yaml
      with: {kind: StatefulSet, name: db, replicas: 2, pod: {containers: [{name: c, image: c}]}}
  - expect_launched_tasks: [db-0]
  - send_status: {task: db-0, state: running}
  - expect_launched_tasks: [db-1]
  - stabilize
  - kill_task: db-0
  - expect_launched_tasks: []
  - stabilize
  - expect_launched_tasks: [db-0]
---
name: a Job runs its completions, so many at a time
extends: _nodes.yaml
steps:
  - finish_after: {job/work: 10m}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec: {parallelism: 2, completions: 5, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}
  - expect_launched_tasks: [work-0, work-1]
  - stabilize: {until: done}
  - expect_tasks: {job/work: {state: finished, count: 5}}
  - expect_time: 30m
---
name: admission fills requests from limits and a LimitRange, and refuses what is above it
extends: _nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: LimitRange, metadata: {name: most}, spec: {limits: [{type: Container, max: {cpu: 5}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: filled}, spec: {containers: [{name: c, image: c}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: limited}, spec: {containers: [{name: c, image: c, resources: {limits: {cpu: 3}}}]}}
  - expect_tasks: {filled: {state: pending, why: "*Insufficient cpu*"}, limited: {cpus: 3}}
  - launch_task: {name: above, cpus: 6}
  - expect_refused: invalid-object
  - launch_task: {name: classless, cpus: 1, priority_class: none}
  - expect_refused: invalid-object
---
name: memory fits to the byte
scheduler: kubernetes
cluster: {agents: {n: {cpus: 1, mem: 1Gi}}}
steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: c, image: c, resources: {requests: {memory: 1G}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: c, image: c, resources: {requests: {memory: 73741825}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: c}, spec: {containers: [{name: c, image: c, resources: {requests: {memory: 73741824}}}]}}
  - expect_launched_tasks: [a, c]
---
name: a gated pod is bound once its gate is gone
extends: _nodes.yaml
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulingGates: [{name: wait}], containers: [{name: c, image: c}]}}
  - expect_tasks: {p: {state: pending, why: "*gates*"}}
  - patch: {object: pod/p, merge: {spec: {schedulingGates: null}}}
  - expect_launched_tasks: [p]
---
name: waiting pods get freed room by priority, also after a restart
extends: _nodes.yaml
steps:
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 5, preemptionPolicy: Never}
  - launch_task: {name: first, count: 2, cpus: 4}
  - launch_task: {name: plain, cpus: 4}
  - launch_task: {name: better, cpus: 4, priority_class: polite}
  - restart_scheduler
  - expect_launched_tasks: []
  - kill_task: first-0
  - stabilize
  - expect_launched_tasks: [better]
---
name: a provisioner makes a volume in the chosen zone
scheduler: {kubernetes: {seeds: 1}}
cluster:
  agents:
    a: {cpus: 4, mem: 16Gi, attributes: {topology.kubernetes.io/zone: a}}
    b: {cpus: 4, mem: 16Gi, attributes: {topology.kubernetes.io/zone: b}}
steps:
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - include:
      file: _workload.yaml
      with: {kind: Deployment, name: db, replicas: 1, pod: {containers: [{name: c, image: c}], volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}
  - stabilize
  - drain: {hosting: db-0}
  - expect_tasks: {db-1: {state: pending, why: "*node affinity*"}}
---
name: web recovers from whatever exploration does
extends: _nodes.yaml
steps:
  - include: _web.yaml
explore:
  runs: 12
  actions:
    - rollout_restart: deployment/web
    - scale: {object: deployment/web, replicas: 3}
    - drain: n-0
  eventually:
    - expect_tasks: {deployment/web: running}
