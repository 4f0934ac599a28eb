"""Specs that grow in one direction each. A function takes the size, and returns the spec's text."""

from collections.abc import Callable, Iterable

ONE_QUEUE = "scheduler: {capacity: {queues: {a: {capacity: 1}}}}\n"
SMALL = "queue: a, cpus: 1, mem: 1GiB"
TASK = "{cpus: 1, mem: 1GiB, volume: 1GiB}"


def agents(count: int, each: int = 10) -> str:
    return f"cluster: {{agents: {{n: {{count: {count}, cpus: {each}, mem: {each}GiB, disk: 100GiB}}}}}}\n"


def steps(*parts: str | Iterable[str]) -> str:
    lines = (line for part in parts for line in ([part] if isinstance(part, str) else part))
    return "steps:\n" + "".join(f"  - {line}\n" for line in lines)


def running(tasks: int, *then: str | Iterable[str]) -> str:
    """So many tasks `t-N` run, ten to an agent, and then these steps follow."""
    launch = f"launch_task: {{name: t, count: {tasks}, {SMALL}}}"
    return ONE_QUEUE + agents(tasks // 10) + steps(launch, "stabilize", *then)


def deployed(pods: int, *then: str | Iterable[str]) -> str:
    """So many pods `web-N` run, each on an agent of its own, and then these steps follow."""
    pod = f"web: {{count: {pods}, placement: hostname:UNIQUE, tasks: {{server: {TASK}}}}}"
    return f"scheduler: {{service: {{pods: {{{pod}}}}}}}\n" + agents(pods) + steps("stabilize: {within: 100h}", *then)


def joined(count: int, item: Callable[[int], str]) -> str:
    return ", ".join(map(item, range(count)))


def launches(count: int) -> str:
    each = (f"launch_task: {{name: t{n}, {SMALL}}}" for n in range(count))
    return ONE_QUEUE + agents(count // 10) + steps(each, "stabilize", "expect_tasks: {t*: running}")


def lifecycles(count: int) -> str:
    def life(n: int) -> list[str]:
        return [
            f"launch_task: {{name: t{n}, {SMALL}, volume: 1GiB}}",
            "send_offer: n-0",
            f"expect_launched_tasks: [t{n}]",
            f"send_status: {{task: t{n}, state: finished}}",
            "send_offer: n-0",
            f"expect_unreserved_tasks: [t{n}]",
        ]

    return ONE_QUEUE + agents(1) + steps(*map(life, range(count)))


def relaunches(count: int) -> str:
    launch = f"launch_task: {{name: t, count: {count}, {SMALL}, volume: 1GiB}}"
    end = ["send_status: {task: t-*, state: finished}", "advance: 5s"]
    return (
        ONE_QUEUE
        + agents(count // 5)
        + steps(launch, "stabilize", end, launch, "stabilize", "expect_unreserved_tasks: [t-*]")
    )


def kills_by_pattern(count: int) -> str:
    each = (f"launch_task: {{name: j{n}, count: 10, {SMALL}}}" for n in range(count))
    kills = ([f"kill_task: j{n}-*", f"expect_killed_tasks: {{j{n}-*: 10}}"] for n in range(count))
    return ONE_QUEUE + agents(count) + steps(each, "stabilize", *kills)


def named_tasks(count: int) -> str:
    launched, states = joined(count, lambda n: f"t-{n}"), joined(count, lambda n: f"t-{n}: running")
    return running(count, f"expect_launched_tasks: [{launched}]", f"expect_tasks: {{{states}}}")


def patterns_in_a_list(count: int) -> str:
    each = (f"launch_task: {{name: j{n}, count: 1, {SMALL}}}" for n in range(count))
    expect = f"expect_launched_tasks: [{joined(count, lambda n: f'j{count - 1 - n}-*')}]"
    return ONE_QUEUE + agents(count // 10) + steps(each, "stabilize", expect)


def lifetimes(count: int) -> str:
    times = joined(count, lambda n: f"t-{n}: {120 + n % 600}s")
    return running(count, f"finish_after: {{{times}}}", "stabilize: {for: 1h}", "expect_tasks: {t-*: finished}")


def rules(count: int) -> str:
    rule = f"always: [expect_tasks: {{t-*: {{state: running, count: {{max: {count}}}}}}}, "
    rule += "expect_spread: {tasks: t-*, over: agent, each: {max: 10}}, "
    rule += "expect_agent: {agent: n-*, used: {cpus: {max: 10}}}]"
    launch = f"launch_task: {{name: t, count: {count}, {SMALL}}}"
    return ONE_QUEUE + agents(count // 10) + steps(rule, launch, "stabilize")


def rules_on_the_window(count: int) -> str:
    rule = f"always: [expect_launched_tasks: {{max: {count}}}]"
    launch = f"launch_task: {{name: t, count: {count}, {SMALL}}}"
    return ONE_QUEUE + agents(count // 10) + steps(rule, launch, "stabilize")


def lost_agents(count: int) -> str:
    each = ([f"lose_agent: n-{n}", f"return_agent: n-{n}"] for n in range(count))
    return running(10 * count, *each, "stabilize", "expect_no_violation")


def added_agents(count: int) -> str:
    each = (f"add_agent: {{name: a{n}, cpus: 1, mem: 1GiB}}" for n in range(count))
    launch = f"launch_task: {{name: t, count: {count}, {SMALL}}}"
    return ONE_QUEUE + steps(launch, each, "stabilize", "expect_tasks: {t-*: running}")


def listed_agents(count: int) -> str:
    each = "".join(f"    a{n}: {{cpus: 1, mem: 1GiB, attributes: {{rack: r{n % 50}}}}}\n" for n in range(count))
    offers = ([f"send_offer: a{n}", f"expect_agent: {{agent: a{n}, used: {{}}}}"] for n in range(count))
    return f"{ONE_QUEUE}cluster:\n  agents:\n{each}" + steps(*offers)


def added_queues(count: int) -> str:
    each = ([f"add_queue: q{n}", f"expect_queue: {{queue: q{n}, capacity: 0}}"] for n in range(count))
    return ONE_QUEUE + agents(1) + steps(*each)


def restart(count: int) -> str:
    return running(count, "restart_scheduler", "stabilize", "disconnect", "reconnect", "expect_tasks: {t-*: running}")


def preemption(count: int) -> str:
    scheduler = "scheduler: {capacity: {preemption: {}, queues: {a: {capacity: 50%}, b: {capacity: 50%}}}}\n"
    launch = "launch_task: {{name: {0}, queue: {0}, count: {1}, cpus: 1, mem: 1GiB}}"
    play = [launch.format("a", count), "stabilize", launch.format("b", count // 2), "stabilize"]
    return scheduler + agents(count // 10) + steps(play, f"expect_killed_tasks: {{min: {count // 3}}}")


def one_large_agent(count: int) -> str:
    cluster = f"cluster: {{agents: {{a1: {{cpus: {count}, mem: {count}GiB, disk: {count}GiB}}}}}}\n"
    launch = f"launch_task: {{name: t, count: {count}, {SMALL}, volume: 1GiB}}"
    end = ["send_status: {task: t-*, state: finished}", "stabilize"]
    return ONE_QUEUE + cluster + steps(launch, "stabilize", end, "expect_agent: {agent: a1, volumes: 0}")


def skipped_requests(count: int) -> str:
    each = ([f"launch_task: {{name: t{n}, {SMALL}}}", *[f"if_possible: {{kill_task: t{n}}}"] * 2] for n in range(count))
    return ONE_QUEUE + agents(1) + steps(*each, "expect_no_violation")


def kinds_of_pod(count: int) -> str:
    pods = "".join(f"      p{n}: {{count: 1, tasks: {{server: {TASK}}}}}\n" for n in range(count))
    play = steps("stabilize: {within: 100h}", "expect_tasks: {p*: running}")
    return f"scheduler:\n  service:\n    pods:\n{pods}{agents(count)}{play}"


def restarted_service(count: int) -> str:
    return deployed(count, "restart_scheduler", "stabilize", "expect_launched_tasks: []")


def failed_pods(count: int) -> str:
    fail = "send_status: {task: web-*, state: failed}"
    return deployed(count, fail, "stabilize: {within: 100h}", "expect_tasks: {web-*: running}")


def uninstall(count: int) -> str:
    return deployed(count, "uninstall", "stabilize: {within: 100h}", "expect_tasks: {web-*: killed}")


def stabilizing_rounds(count: int) -> str:
    each = ([f"launch_task: {{name: t{n}, {SMALL}}}", "stabilize"] for n in range(count))
    return ONE_QUEUE + agents(count) + steps(*each, "expect_tasks: {t*: running}")


def restarting_rounds(count: int) -> str:
    each = ([f"launch_task: {{name: t{n}, {SMALL}}}", "send_offer: n-0", "restart_scheduler"] for n in range(count))
    return ONE_QUEUE + agents(1, count) + steps(*each, "expect_tasks: {t*: staging}")


def custom_resources(count: int) -> str:
    cluster = f"cpus: {count}, mem: {count}GiB, custom: {{{joined(count, lambda n: f'r{n}: 1')}}}"
    each = (f"launch_task: {{name: t{n}, {SMALL}, custom: {{r{n}: 1}}}}" for n in range(count))
    play = steps(each, "stabilize", "expect_tasks: {t*: running}")
    return f"{ONE_QUEUE}cluster: {{agents: {{a1: {{{cluster}}}}}}}\n{play}"


def documents(count: int) -> str:
    return "---\n".join([ONE_QUEUE + steps("expect_queue: {queue: a, capacity: 1}")] * count)


def rows(count: int) -> str:
    cases = "".join(f"  - {{cpus: {n + 1}}}\n" for n in range(count))
    change = "{queue: a, used: {cpus: <cpus>}}"
    return f"{ONE_QUEUE}cases:\n{cases}" + steps(f"inc_usage: {change}", f"expect_usage: {change}")


def failing_cases(count: int) -> str:
    return documents(count).replace("{queue: a, capacity: 1}", "{queue: a, capacity: 0.5}")


def failing_list(count: int) -> str:
    return running(count, f"expect_launched_tasks: [{joined(count, lambda n: f't-{n // 2}')}]")


def failing_answer(count: int) -> str:
    return running(count, f"expect_placements: [{joined(count, lambda n: f'x-{n}')}]")


def failing_map(count: int) -> str:
    return running(count, f"expect_tasks: {{{joined(count, lambda n: f't-{n}: killed')}}}")


Shape = Callable[[int], str]
PASSING: dict[str, tuple[Shape, int]] = {
    "separate `launch_task` steps": (launches, 50_000),
    "tasks launched, ended and released in turn": (lifecycles, 10_000),
    "tasks released and launched again at once": (relaunches, 20_000),
    "jobs, each killed by a pattern": (kills_by_pattern, 5000),
    "tasks named in two expectations": (named_tasks, 50_000),
    "patterns in one list": (patterns_in_a_list, 20_000),
    "tasks with a `finish_after` each": (lifetimes, 20_000),
    "tasks under three `always` rules": (rules, 50_000),
    "tasks under a rule on the window": (rules_on_the_window, 50_000),
    "agents lost and returned": (lost_agents, 5000),
    "`add_agent` steps": (added_agents, 20_000),
    "agents written out and offered in turn": (listed_agents, 20_000),
    "`add_queue` steps": (added_queues, 20_000),
    "tasks through a restart and a failover": (restart, 50_000),
    "tasks, nearly half of them preempted": (preemption, 50_000),
    "skipped requests": (skipped_requests, 20_000),
    "kinds of pod": (kinds_of_pod, 1000),
    "pods through a restart": (restarted_service, 1000),
    "pods that all fail": (failed_pods, 1000),
    "pods uninstalled": (uninstall, 1000),
    "specs in one file": (documents, 20_000),
    "rows under `cases`": (rows, 20_000),
    "volumes on one agent": (one_large_agent, 5000),
    "custom resources on one agent": (custom_resources, 2000),
    "rounds of a launch and `stabilize`, on as many agents": (stabilizing_rounds, 1000),
    "rounds of a launch, an offer and a restart": (restarting_rounds, 2000),
}
FAILING: dict[str, tuple[Shape, int]] = {
    "cases that fail": (failing_cases, 10_000),
    "names in a list that fails": (failing_list, 50_000),
    "names in an answer that fails": (failing_answer, 50_000),
    "names in a map that fails": (failing_map, 50_000),
}
