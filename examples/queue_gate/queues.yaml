# The file that is deployed.
calculator: dominant
preemption: {}
queues:
  prod: {capacity: 60%}
  research: {capacity: 30%, max_capacity: 80%}
  sandbox: {capacity: 10%, max_capacity: 20%}
