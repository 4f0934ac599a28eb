name: a day of jobs
scheduler: {batch: <policy>}
cases:
  - {policy: in_order, longest: 3h}
  - {policy: backfilling, longest: 90m}
cluster: {agents: {machine: {cpus: 64}}}
steps:
  - replay:
      file: ../jobs.csv
      at: <submitted>s
      runs_for: <seconds>s
      step: {submit: {name: job-<job>, cpus: <cpus>, limit: <limit>s}}
  - measure: [wait.mean, wait.p95, makespan, utilization.cpus]
  - expect_metrics: {finished: 200, wait: {p95: {max: <longest>}}}
