# Runs hello-0 on a1, and launches world-0 on a2.
steps:
  - expect_reconciled: implicit
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - expect_calls: {revive: 1, suppress: 0}
  - send_offer: a2 # world-0 waits for hello-0
  - expect_declined_offers: [a2]
  - send_status: {task: hello-0-server, state: running}
  - send_offer: a2 # comes once the next cycle has revived
  - expect_launched_tasks: [world-0-server]
  - expect_calls: {revive: 1, suppress: 0}
