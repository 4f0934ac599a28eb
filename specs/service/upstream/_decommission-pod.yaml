# Follows the phase of <pod> from its kill to its end. Meanwhile the other phase, of <other>, stays <other_is>.
steps:
  - send_offer: a4
  - expect_declined_offers: [a4]
  - expect_killed_tasks: [<pod>-server]
  - expect_plan: {plan: decommission, status: in_progress}
  - expect_plan:
      plan: decommission
      phase: <pod>
      statuses: {in_order: [complete, pending, pending, pending, pending, pending, pending, pending, pending]}
  - send_status: {task: <pod>-server, state: killed}
  - advance: 5s
  - expect_plan:
      plan: decommission
      phase: <pod>
      statuses: {in_order: [complete, prepared, pending, pending, pending, pending, pending, pending, pending]}
  - send_offer: <agent>
  - expect_unreserved_tasks: [<pod>-server]
  - expect_calls: {destroy: 2, unreserve: 7}
  - expect_pod: {pod: <pod>, states: {server: killed}, reservations: 0}
  - expect_plan:
      plan: decommission
      phase: <pod>
      statuses: {in_order: [complete, complete, complete, complete, complete, complete, complete, complete, pending]}
      step_names: {in_order: [kill-<pod>-server, unreserve-*, unreserve-*, unreserve-*, unreserve-*, unreserve-*,
        unreserve-*, unreserve-*, erase-<pod>-server]}
  - send_offer: a1
  - expect_declined_offers: [a1]
  - expect_plan: {plan: decommission, phase: <pod>, status: complete}
  - expect_plan: {plan: decommission, phase: <other>, status: <other_is>}
