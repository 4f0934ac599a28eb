# <deploy> is the steps of hello-0, world-0 and world-1; <w0> and <w1> are the recoveries of the last two.
steps:
  - expect_plan: {plan: deploy, statuses: {in_order: <deploy>}}
  - expect_plan: {plan: recovery, steps: {"world-0:[server]": <w0>, "world-1:[server]": <w1>}, statuses: 2}
