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
    actions: &actions
      - replace_pod: db-0
      - replace_pod: web-0
      - restart_pod: db-1
      - send_status: {task: stray, state: running, force: true}
    # A lost suppress is made good at the next offer, which a decline puts off for an hour.
    wait: {quiet: 61m, within: 3h}
    end: [&serving {expect_tasks: {db-*: {state: running, count: 2}, web-*: running}}, {expect_suppressed: true}]
  - phase: runs
    start: stabilize
    change: null
    actions: *actions
    # The hourly reconciliation would make good a kill that is never repeated.
    wait: &soon {within: 30m}
    end: [*serving, {expect_tasks: {stray: {state: running, count: 0}}}]
  - phase: updates
    start: stabilize
    change: {restart_scheduler: {change: {pods: {db: &next {tasks: {server: {env: {VERSION: 2}}}}, web: *next}}}}
    actions: *actions
    wait: *soon
    end: [*serving, {expect_tasks: {"*-server": {env: {VERSION: 2}}}}]
  - phase: shrinks
    start: stabilize
    change: {restart_scheduler: {change: {pods: {db: {count: 1}}}}}
    actions: *actions
    wait: *soon
    end: [{expect_tasks: {db-*: {state: running, count: 1}}}, {expect_known_tasks: [db-0-server, web-*, web-*]}]
  - phase: uninstalls
    start: stabilize
    change: uninstall
    # It refuses these, and must come to no harm from them.
    actions: [{if_possible: {replace_pod: db-0}}, {if_possible: {replace_pod: web-0}}, {if_possible: {restart_pod: db-1}}]
    wait: *soon
    end: [{expect_tasks: {"*-server": {state: running, count: 0}}}, {expect_agent: {agent: n-*, reserved: {}}}]
steps:
  - expect_reconciled: implicit
  - <start>
  - <change>
explore:
  actions: <actions>
  stabilize: <wait>
  eventually: <end>
