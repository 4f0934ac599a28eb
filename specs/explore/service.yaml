# What must hold of the service whatever goes wrong: in the end its tasks run as configured, nothing else does,
# and it has stopped asking for offers. The cluster's invariants check the rest.
name: the service survives faults while it <phase>
tags: [explore]
scheduler:
  service:
    pods:
      db:
        count: 2
        placement: hostname:UNIQUE
        allow_decommission: true
        tasks:
          server: {cpus: 1, mem: 1GiB, volume: 1GiB, readiness_check: true, env: {VERSION: 1}}
      web:
        count: 1
        tasks:
          server: {cpus: 1, mem: 1GiB, env: {VERSION: 1}}
          proxy: {cpus: 500m, mem: 256, essential: false}
    plans:
      repair: {phases: {web: {pod: web}}}
cluster:
  agents:
    shared:
      {cpus: 4, mem: 8GiB, disk: 20GiB, reserved: [{disk: 1GiB, volume: theirs}, {cpus: 1, mem: 1GiB, owner: static}]}
    n: {count: 4, cpus: 2, mem: 4GiB, disk: 10GiB}
cases:
  - phase: deploys
    start: null
    change: null
    end: &serving {db-*: {state: running, ready: true, count: 2}, web-*: {state: running, count: 2}}
    stray: &stray {send_status: {task: stray, state: running, force: true}}
    tidy: &tidy {expect_tasks: {stray: {state: running, count: 0}}}
    idle: &idle {expect_suppressed: true}
  - phase: runs
    start: stabilize
    change: null
    end: *serving
    stray: *stray
    tidy: *tidy
    idle: *idle
  - phase: updates
    start: stabilize
    change: {restart_scheduler: {change: {pods: {db: &next {tasks: {server: {env: {VERSION: 2}}}}, web: *next}}}}
    end: {"*-server": {state: running, env: {VERSION: 2}, count: 3}}
    stray: *stray
    tidy: *tidy
    idle: *idle
  - phase: shrinks
    start: stabilize
    change: {restart_scheduler: {change: {pods: {db: {count: 1}}}}}
    end: {db-0-server: running, db-1-server: {state: running, count: 0}}
    stray: *stray
    tidy: *tidy
    idle: *idle
  - phase: uninstalls
    start: stabilize
    change: uninstall
    end: {"*-server": {state: running, count: 0}}
    stray: null
    tidy: {expect_agent: {agent: n-*, reserved: {}}}
    idle: null
steps:
  - expect_reconciled: implicit
  - <start>
  - <change>
explore:
  actions:
    - replace_pod: db-0
    - replace_pod: web-0
    - restart_pod: db-1
    - <stray>
  # A lost suppress is made good at the next offer, which a decline puts off for an hour.
  stabilize: {quiet: 61m, within: 3h}
  eventually:
    - expect_tasks: <end>
    - <tidy>
    - <idle>
