# YARN's default bounds on the size of a task.
scheduler:
  capacity:
    min_allocation: {mem: 1024, cpus: 1}
    max_allocation: {mem: 8192, cpus: 4}
