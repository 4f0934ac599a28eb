name: a held offer is not used after <event>
extends: ../_halves.yaml
cases:
  - {event: a rescind, first: {rescind_offer: a1}, then: null}
  - {event: the loss of its agent, first: {lose_agent: a1}, then: {return_agent: a1}}
  - {event: a disconnection, first: disconnect, then: null}
  - {event: a failover, first: disconnect, then: reconnect}
steps:
  - send_offer: a1
  - <first>
  - <then>
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - expect_calls: {accept: 0}
  - expect_usage: {queue: a, used: {}}
---
name: a launch that crosses a rescind is pending again, and is made under a new id
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - hold: calls
  - send_offer: a1
  - expect_tasks: {db: {why: "it was placed on a1*"}}
  - rescind_offer: a1
  - release
  - expect_usage: {queue: a, used: {}, pending: {cpus: 1, mem: 1GiB}}
  - send_offer: a2
  - expect_launched_tasks: {db: {agent: a2}}
  - restart_scheduler
  - send_status: {id: "db#0", state: dropped, force: true}
  - expect_calls: {kill: 0}
  - expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}, pending: {}}
---
name: a launch is asked about every 10 s until there is word of it
extends: ../_halves.yaml
steps:
  - launch_task: {name: first, queue: a, cpus: 1, mem: 1GiB}
  - drop_calls: {reconcile: 1}
  - heartbeat: a1
  - expect_launched_tasks: {first: {agent: a1}}
  - advance: 4s
  - launch_task: {name: second, queue: a, cpus: 1, mem: 1GiB}
  - heartbeat: a1
  - expect_launched_tasks: {second: {agent: a1}}
  - advance: 5999ms
  - expect_reconciled: []
  - advance: 1ms
  - expect_reconciled: [first]
  - advance: 4s
  - expect_reconciled: [second]
  - advance: 6s
  - expect_reconciled: [first]
  - advance: 1m
  - expect_reconciled: []
---
name: a kill is sent again 10 s after it, even if the task reports meanwhile
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - heartbeat: a1
  - advance: 4s
  - kill_task: db
  - expect_killed_tasks: [db]
  - send_status: {task: db, state: running}
  - advance: 9999ms
  - expect_calls: {kill: 0, reconcile: 0}
  - advance: 1ms
  - expect_killed_tasks: [db]
---
name: a task that has run is never run twice, even if the master forgets it
extends: ../_halves.yaml
allow: [usage-drift] # the forced answer is not true of the mock cluster
matrix: {meanwhile: [null, restart_scheduler]}
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - drop_calls: {reconcile: 1}
  - <meanwhile>
  - drop_calls: {reconcile: 0}
  - send_status: {task: db, state: gone, reason: reconciliation, force: true}
  - expect_usage: {queue: a, used: {}, pending: {}}
---
name: a task that ends before it is heard of is not run again
extends: ../_halves.yaml
cases:
  - {state: gone, reason: null}
  - {state: failed, reason: null}
  - {state: failed, reason: reconciliation}
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - heartbeat: a1
  - send_status: {task: db, state: <state>, reason: <reason>}
  - expect_usage: {queue: a, used: {}, pending: {}}
---
name: a task that is killed while its launch is lost is not launched again
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - hold: calls
  - send_offer: a1
  - rescind_offer: a1
  - kill_task: db
  - release
  - expect_usage: {queue: a, used: {}, pending: {}}
---
name: a kill outlasts a failover and a restart
extends: ../_halves.yaml
matrix: {end: [{kill_task: db}, {finish_app: etl}], back: [reconnect, restart_scheduler]}
steps:
  - launch_task: {name: db, app: etl, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - disconnect
  - <end>
  - expect_killed_tasks: []
  - <back>
  - expect_killed_tasks: [db]
---
name: a task that the scheduler does not know is killed, once
extends: ../_halves.yaml
steps:
  - send_status: {task: zombie, state: running, force: true}
  - expect_killed_tasks: [zombie]
  - send_status: {task: zombie, state: killed}
  - expect_killed_tasks: []
---
name: an update that comes twice is counted once
extends: ../_halves.yaml
steps:
  - launch_task: {name: w, count: 2, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - repeat_status: w-0
  - send_status: {task: w-1, state: finished}
  - repeat_status: w-1
  - expect_usage: {queue: a, used: {cpus: 1, mem: 1GiB}}
---
name: an agent that is lost during a failover is taken off the books, and its tasks are killed when it returns
extends: ../_halves.yaml
matrix: {back: [reconnect, restart_scheduler]}
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - disconnect
  - lose_agent: a1
  - <back>
  - expect_reconciled: []
  - expect_queue: {queue: a, limit: {mem: 16GiB}}
  - expect_usage: {queue: a, used: {}, pending: {}}
  - return_agent: a1
  - expect_killed_tasks: [db]
  - expect_queue: {queue: a, limit: {mem: 32GiB}}
---
name: a task whose agent returns during a failover is found and killed
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - lose_agent: a1
  - disconnect
  - return_agent: a1
  - reconnect
  - stabilize
  - expect_tasks: {db: killed}
---
name: a task that is reported lost is taken off the books
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - send_status: {task: db, state: lost}
  - repeat_status: db
  - expect_usage: {queue: a, used: {}, pending: {}}
---
name: an agent that shrinks keeps its tasks, and the total follows
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 8GiB}
  - stabilize
  - change_agent: {agent: a1, mem: 4GiB}
  - stabilize
  - expect_tasks: {db: running}
  - expect_queue: {queue: a, guarantee: {mem: 10GiB}, used_capacity: 0.8}
---
name: a held offer is kept when its agent grows, and is tried again under the higher limit
extends: ../_halves.yaml
matrix: {growth: [{change_agent: {agent: a1, mem: 32GiB}}, {add_agent: {a3: {mem: 16GiB}}}]}
steps:
  - set_entitlement: {queue: a, capacity: 0.25, max_capacity: 0.25}
  - launch_task: {name: db, queue: a, cpus: 1, mem: 12GiB}
  - send_offer: a1
  - <growth>
  - expect_launched_tasks: {db: {agent: a1}}
---
name: a restart keeps the order of placement and what has ended, and forgets usage put in by hand
extends: ../_halves.yaml
steps:
  - launch_task: {name: over, master: true, queue: a, mem: 1GiB}
  - launch_task: {name: withdrawn, count: 2, app: etl, queue: a, mem: 1GiB}
  - launch_task: {name: last, queue: a, mem: 17GiB}
  - launch_task: {name: w, count: 2, queue: b, mem: 1GiB}
  - finish_app: etl
  - stabilize
  - expect_launched_tasks: {over: {agent: a1}, w-*: 2}
  - send_status: {task: over, state: finished}
  - inc_usage: {queue: a, used: {cpus: 1}}
  - restart_scheduler
  - expect_usage: {queue: a, used: {}, pending: {mem: 17GiB}, am_used: {}}
  - add_agent: {big: {mem: 32GiB}}
  - settle
  - expect_launched_tasks: [last]
  - expect_placements: {tasks: {in_order: [w-0, w-1, last]}}
---
name: a task that has ended is not asked about
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - send_status: {task: db, state: finished}
  - restart_scheduler
  - expect_reconciled: []
---
name: a task that does not report when its agent returns is asked about, once
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - lose_agent: a1
  - return_agent: a1
  - advance: 1m
  - expect_calls: {reconcile: 1}
---
name: a late update does not bring back a task whose agent is still lost
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - stabilize
  - lose_agent: a1
  - send_status: {task: db, state: running, force: true}
  - expect_usage: {queue: a, used: {}}
---
name: a late word from a task on a lost agent does not charge it again
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - lose_agent: a1
  - send_status: {task: db, state: running, force: true}
  - expect_killed_tasks: []
  - expect_usage: {queue: a, used: {}}
---
name: a launch that never reached a lost agent is not killed when the agent returns
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - drop_calls: {accept: 1}
  - send_offer: a1
  - lose_agent: a1
  - return_agent: a1
  - advance: 10s
  - expect_calls: {reconcile: 1, kill: 0}
---
name: tasks that return with their agent count as placed then
extends: ../_halves.yaml
steps:
  - launch_task: {name: db, queue: a, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - lose_agent: a1
  - launch_task: {name: first, queue: a, cpus: 1, mem: 1GiB}
  - return_agent: a1
  - send_offer: a2
  - expect_placements: {in_order: [db, first]}
---
name: a task's id starts with its name, unless a master would refuse that
extends: ../_halves.yaml
cases:
  - {task: db, id: "db#0"}
  - {task: web/db, id: "task#0"}
steps:
  - launch_task: {name: <task>, queue: a, cpus: 1, mem: 1GiB}
  - send_offer: a1
  - expect_tasks: {<task>: {id: <id>, agent: a1}}
