# The file that is deployed. The specs read it through `from`.
grace: 5m
max_per_rack: 2
queues:
  prod: {priority: 10}
  urgent: {priority: 20}
  research: {priority: 1, preemptible: true}
