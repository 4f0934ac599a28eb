"""Each step, and each action with each other step, at two sizes, ranked by how their cost grows.

A spec of size N has N agents with a task each, and then N rounds. In round n, a step names the nth task or agent.
"""

import itertools
import os
import resource
import subprocess
from collections.abc import Iterator
from functools import partial

from measuring import SCHEDSPEC, filled, row, table, written
from shapes import ONE_QUEUE, SMALL, TASK, agents, steps

SIZES = (200, 2000)
MOST_SECONDS = 5
ROWS_SHOWN = 25
# A step that concerns the whole cluster comes so many times at either size.
WHOLE_ROUNDS = 5

ON_THE_MASTER = {
    "send_status": "{task: TASK, state: failed}",
    "add_agent": "{name: new-#, cpus: 4, mem: 4GiB}",
    "change_agent": "{agent: n-#, cpus: 5}",
    "lose_agent": "n-#",
    "return_agent": "n-#",
    "remove_agent": "n-#",
    "advance": "1ms",
    "finish_after": "{TASK: 1s}",
    "stop_after": "{TASK: 1s}",
    "send_offer": "n-#",
    "rescind_offer": "n-#",
    "repeat_status": "TASK",
    "expect_launched_tasks": "{min: 0, max: 1000000}",
    "expect_killed_tasks": "{TASK: {max: 9}}",
    "expect_calls": "{kill: {max: 1000000}}",
    "expect_tasks": "{TASK: {state: error, count: 0}}",
    "expect_agent": "{agent: n-#, used: {cpus: {max: 9}}}",
    "expect_time": "{max: 1000days}",
    "expect_spread": "{tasks: SOME, over: agent, each: {max: 9}}",
    "expect_metrics": "{finished: {max: 1000000}}",
    "measure": "{figures: wait.p95, tasks: TASK}",
    "expect_no_violation": "{}",
    "always": "[expect_tasks: {TASK: {state: error, count: 0}}]",
    "so_far": "[expect_killed_tasks: {TASK: {max: 9}}]",
    "expect_unreserved_tasks": "[]",
    "expect_declined_offers": "{max: 1000000}",
    "expect_reconciled": "{max: 1000000}",
}
ON_CAPACITY = {
    "launch_task": f"{{name: new-#, {SMALL}}}",
    "kill_task": "TASK",
    "finish_app": "app-#",
    "set_entitlement": "{queue: a, max_capacity: 1}",
    "add_queue": "q-#",
    "remove_queue": "q-#",
    "inc_usage": "{queue: a, pending: {cpus: 1}}",
    "set_usage": "{queue: a, am_used: {cpus: 1}}",
    "dec_usage": "{queue: a, pending: {cpus: 1}}",
    "heartbeat": "n-#",
    "expect_queue": "{queue: a, capacity: 1}",
    "expect_usage": "{queue: a, reserved: {}}",
    "expect_user": "{queue: a, am_used: {}}",
    "expect_app": "{app: app-#, launched: {max: 1}}",
    "expect_node": "{agent: spare, reserved_for: []}",
    "expect_marked_tasks": "[]",
    "expect_preemption": "{queue: a, target: {}}",
}
ON_SERVICE = {
    "replace_pod": "web-#",
    "restart_pod": "web-#",
    "expect_pod": "{pod: web-#, reservations: {max: 9}}",
}
WHOLE = {
    "stabilize": "{for: 10s}",
    "restart_scheduler": "{}",
    "disconnect": "{}",
    "reconnect": "{}",
    "settle": "{}",
    "expect_placements": "{count: {max: 1000000}}",
}
USES = ON_THE_MASTER | ON_CAPACITY | ON_SERVICE | WHOLE


def is_action(step: str) -> bool:
    return not step.startswith("expect_") and step not in {"measure", "always", "so_far"}


def use(step: str, turn: int, on_service: bool) -> str:
    task = "web-#-server" if on_service else "t#-0"
    argument = USES[step].replace("TASK", task).replace("SOME", task[:-1] + "*").replace("#", str(turn))
    return f"if_possible: {{{step}: {argument}}}" if is_action(step) else f"{step}: {argument}"


def spec(chosen: tuple[str, ...], size: int) -> str:
    on_service = any(step in ON_SERVICE for step in chosen)
    if on_service:
        pods = f"pods: {{web: {{count: {size}, tasks: {{server: {TASK}}}}}}}"
        plans = "plans: {deploy: {phases: {web: {pod: web, strategy: parallel}}}}"
        scheduler, launches = f"scheduler: {{service: {{{pods}, {plans}}}}}\n", []
    else:
        scheduler = ONE_QUEUE
        launches = [f"launch_task: {{name: t{n}, count: 1, app: app-{n}, {SMALL}}}" for n in range(size)]
    queues = [f"add_queue: q-{n}" for n in range(size) if "remove_queue" in chosen]
    # `settle` deals the tasks out, one to an agent.
    start = [*queues, *launches, *["settle"] * (not on_service), "stabilize", "add_agent: {name: spare, disk: 1GiB}"]
    turns = itertools.product(range(size), chosen)
    rounds = (use(step, n, on_service) for n, step in turns if step not in WHOLE or n % (size // WHOLE_ROUNDS) == 0)
    return scheduler + agents(size, 2) + steps(start, rounds, "expect_no_violation")


def combinations() -> Iterator[tuple[str, ...]]:
    yield from ((step,) for step in USES)
    for pair in itertools.combinations(sorted(USES, key=is_action, reverse=True), 2):
        needs_capacity = any(step in ON_CAPACITY or step in {"settle", "expect_placements"} for step in pair)
        if is_action(pair[0]) and not (needs_capacity and any(step in ON_SERVICE for step in pair)):
            yield pair


def seconds(chosen: tuple[str, ...], size: int) -> float | None:
    """The CPU time of one run, which stops at the limit. `None` if the spec does not pass."""
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    with filled(written({"spec.yaml": spec(chosen, size)})) as folder:
        child = subprocess.Popen([SCHEDSPEC, "run", folder], stdout=subprocess.DEVNULL, preexec_fn=limit)
        _, status, usage = os.wait4(child.pid, 0)
    spent = usage.ru_utime + usage.ru_stime
    return spent if status == 0 or spent > MOST_SECONDS - 0.1 else None


def steps_left_out() -> list[str]:
    """The steps in the catalogue of the mock master and its two reference schedulers that have no use above."""
    sections = subprocess.check_output([SCHEDSPEC, "steps"], text=True).split("\n\n")
    ours = (it for it in sections if it.startswith(("Every scheduler", "On the mock master", "capacity", "service")))
    return [name for section in ours for line in section.splitlines()[1:] if (name := line.split()[0]) not in USES]


def growth() -> None:
    timed = {chosen: [seconds(chosen, size) for size in SIZES] for chosen in combinations()}
    ratios = {chosen: large / small for chosen, (small, large) in timed.items() if small and large}
    steep = {chosen for chosen, ratio in ratios.items() if ratio > 12}
    # A step that is steep alone would fill the table with its pairs.
    news = [chosen for chosen in ratios if len(chosen) == 1 or not any((step,) in steep for step in chosen)]
    table("Steps in each round", *(f"{size:,} rounds" for size in SIZES), "CPU time")
    for chosen in sorted(news, key=ratios.__getitem__, reverse=True)[:ROWS_SHOWN]:
        times = (f"{(time or 0) * 1000:,.1f} ms" for time in timed[chosen])
        row(", ".join(f"`{step}`" for step in chosen), *times, f"{ratios[chosen]:.1f}x")
    print(f"\n{len(steep):,} of {len(ratios):,} specs grow by more than 12x.")
    print(f"{len(timed) - len(ratios):,} more do not pass, and are not ranked.")
    print("Steps left out:", ", ".join(steps_left_out()))
