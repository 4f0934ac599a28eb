name: 4 and 5 only an essential task takes its pod down with it
extends: ../_cluster.yaml
strict: true
scheduler:
  service:
    pods:
      hello:
        count: 1
        volume: 1024
        tasks:
          essential: {cpus: 0.1, mem: 252}
          nonessential: {cpus: 0.1, mem: 252, essential: false}
cases:
  - {fails: nonessential, killed: [], killing: null, relaunched: [hello-0-nonessential]}
  - fails: essential
    killed: [hello-0-nonessential]
    killing: {send_status: {task: hello-0-nonessential, state: killed}}
    relaunched: [hello-0-essential, hello-0-nonessential]
steps:
  - expect_reconciled: implicit
  - send_offer: a1
  - expect_launched_tasks: [hello-0-essential, hello-0-nonessential]
  - send_status: {task: hello-0-*, state: running}
  - send_offer: a2
  - expect_declined_offers: [a2]
  - expect_plans: {incomplete: []}

  - send_status: {task: hello-0-<fails>, state: failed}
  - advance: 5s
  - expect_killed_tasks: <killed>
  - <killing>
  - send_offer: a2 # the pod recovers in place
  - expect_declined_offers: [a2]
  - expect_killed_tasks: []
  - send_offer: a1
  - expect_launched_tasks: <relaunched>
  - send_status: {task: <relaunched>, state: running}
  - expect_plans: {incomplete: []}
  - expect_pod: {pod: hello-0, executors: 1} # the same for both
---
name: 6 a task that the scheduler does not know is killed
extends: _simple.yaml
steps:
  - expect_reconciled: implicit
  - send_offer: a1
  - expect_launched_tasks: [hello-0-server]
  - send_status: {task: hello-0-server, state: running}
  - send_status: {task: bogus__taskid__1, state: running, force: true}
  - expect_killed_tasks: [bogus__taskid__1]
  - send_status: {task: bogus__taskid__1, state: killed}
  - expect_killed_tasks: []
---
name: 9 and 10 a replace takes over from a recovery in place
extends: _hello-world.yaml
scheduler: {service: {pods: {hello: {replacement_phase: <custom>}}}}
cases:
  - {custom: custom-hello-recovery, phase: custom-hello-recovery, step: hello-0}
  - {custom: null, phase: "hello-0:[server]", step: "hello-0:[server]"}
steps:
  - include: _deploy.yaml
  - send_status: {task: hello-0-server, state: failed}
  - expect_calls: {revive: 0}
  - advance: 5s
  - expect_calls: {revive: 1}
  - expect_plan: {plan: recovery, steps: {"hello-0:[server]": prepared}}
  - replace_pod: hello-0
  - expect_killed_tasks: [hello-0-server]
  - expect_pod: {pod: hello-0, states: {server: failed}} # the master's answer, `gone`, is ignored
  - expect_calls: {revive: 0}
  - advance: 5s
  - expect_calls: {revive: 1}
  - expect_plan: {plan: recovery, phases: [<phase>], steps: {<step>: prepared}}
  - send_offer: a4
  - expect_launched_tasks: [hello-0-server]
  - send_offer: a1
  - expect_calls: {destroy: 1, unreserve: 6}
  - expect_agent: {agent: a1, reserved: {}}
  - send_status: {task: hello-0-server, state: running}
  - expect_plans: {incomplete: []}
