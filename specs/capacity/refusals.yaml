name: a configuration that breaks a rule is refused
scheduler:
  capacity: <config>
cases:
  - {code: bad-name, config: {queues: {a.b: {capacity: 2}}}}
  - {code: bad-capacity, config: {queues: {a: {max_capacity: 2}, b: {capacity: 1.5}}}}
  - {code: bad-max, config: {queues: {a: {capacity: 1, max_capacity: -1}, b: {capacity: 1}}}}
  - {code: bad-sum, config: {queues: {a: {labels: {x: {capacity: 0.6}}}, b: {labels: {x: {capacity: 0.6}}}}}}
  - {code: max-below-capacity, config: {queues: {a: {capacity: 0.5, max_capacity: 0.4}}}}
  - {code: label-not-accessible, config: {queues: {a: {accessible_labels: [], labels: {x: {capacity: 1}}}}}}
  - {code: bad-setting, config: {queues: {a: {min_user_share: 2}}}}
  - {code: bad-setting, config: {queues: {a: {user_limit_factor: 0}}}}
  - {code: bad-setting, config: {queues: {}, max_am_share: -0.1}}
  - {code: bad-setting, config: {queues: {}, min_allocation: {mem: -1}}}
  - {code: bad-setting, config: {queues: {}, min_allocation: {cpus: 2}, max_allocation: {cpus: 1}}}
  - {code: bad-setting, config: {queues: {}, preemption: {interval: 0s}}}
  - {code: bad-setting, config: {queues: {}, preemption: {damping: 2}}}
steps:
  - expect_refused: <code>
---
name: a request that breaks a rule is refused and changes nothing
scheduler:
  capacity:
    max_allocation: {cpus: 4}
    queues:
      p:
        capacity: 50%
        queues:
          a: {capacity: 100%, accessible_labels: []}
      b: {capacity: 50%}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB}
    a2: {cpus: 8, mem: 16GiB}
    x1: {cpus: 8, mem: 16GiB, label: x}
cases:
  - {code: unknown-queue, request: set_entitlement, with: {queue: c, capacity: 2}}
  - {code: is-root, request: set_entitlement, with: {queue: root, capacity: 2}}
  - {code: bad-capacity, request: set_entitlement, with: {queue: p.a, capacity: 2, max_capacity: 2}}
  - {code: bad-max, request: set_entitlement, with: {queue: p, capacity: 1, max_capacity: 2}}
  - {code: bad-sum, request: set_entitlement, with: {queue: p, capacity: 1, max_capacity: 0}}
  - {code: max-below-capacity, request: set_entitlement, with: {queue: p, max_capacity: 0}}
  - {code: unknown-queue, request: add_queue, with: c.d}
  - {code: not-a-parent, request: add_queue, with: b.d}
  - {code: bad-name, request: add_queue, with: {queue: p.a, capacity: 1}}
  - {code: bad-name, request: add_queue, with: p.}
  - {code: nonzero-capacity, request: add_queue, with: {queue: p.d, capacity: 1}}
  - {code: bad-max, request: add_queue, with: {queue: p.d, max_capacity: 2}}
  - {code: unknown-queue, request: remove_queue, with: c}
  - {code: not-a-leaf, request: remove_queue, with: p}
  - {code: has-applications, request: remove_queue, with: p.a}
  - {code: nonzero-capacity, request: remove_queue, with: b}
  - {code: not-a-leaf, request: inc_usage, with: {queue: p, used: {cpus: 1}}}
  - {code: bad-resource, request: inc_usage, with: {queue: p.a, used: {cpus: 1}, pending: {cpus: -1}}}
  - {code: underflow, request: dec_usage, with: {queue: p.a, pending: {cpus: 1}, reserved: {cpus: 1}}}
  - {code: overflow, request: inc_usage, with: {queue: b, pending: {cpus: 9223372036854775}}}
  - {code: unknown-queue, request: launch_task, with: {name: w, cpus: 1}}
  - {code: not-a-leaf, request: launch_task, with: {name: w, queue: p, cpus: -1}}
  - {code: label-not-accessible, request: launch_task, with: {name: w, queue: p.a, label: x, cpus: -1}}
  - {code: bad-resource, request: launch_task, with: {name: w, queue: p.a, cpus: 5, volume: -1}}
  - {code: bad-resource, request: launch_task, with: {name: w, queue: p.a}}
  - {code: bad-resource, request: launch_task, with: {name: w, queue: p.a, gpus: 0.5}}
  - {code: above-max-allocation, request: launch_task, with: {name: w, queue: p.a, cpus: 5}}
  - {code: application-mismatch, request: launch_task, with: {name: w, app: etl, queue: b, cpus: 1}}
  - {code: application-mismatch, request: launch_task, with: {name: w, app: etl, user: other, cpus: 1}}
  - {code: application-mismatch, request: launch_task, with: {name: w, app: etl, master: true, cpus: 1}}
  - {code: bad-count, request: launch_task, with: {name: w, count: 0, queue: p.a, cpus: 1}}
  - {code: duplicate-task, request: launch_task, with: {name: db, queue: p.a, cpus: 1}}
  - {code: overflow, request: launch_task, with: {name: w, count: 3, queue: p.a, mem: 4000000PiB}}
  - {code: unknown-task, request: kill_task, with: over}
  - {code: unknown-application, request: finish_app, with: done}
  - {code: unknown-node, request: heartbeat, with: a2}
steps:
  - launch_task: {name: db, app: etl, queue: p.a, cpus: 1, mem: 1GiB}
  - launch_task: {name: over, app: done, queue: p.a, cpus: 1, mem: 1GiB}
  - finish_app: done
  - lose_agent: a2
  - <request>: <with>
  - expect_refused: <code>
  - expect_queue: {queue: p.a, absolute_capacity: 50%, absolute_max_capacity: 1}
  - expect_usage: {queue: root, used: {}, pending: {cpus: 1, mem: 1GiB}, reserved: {}}
