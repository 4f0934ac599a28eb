"""Specs at each limit of the language. A function takes how far past the limit to go, and returns the files."""

from collections.abc import Callable

from shapes import ONE_QUEUE, SMALL, agents, joined, steps

Files = dict[str, str]
NO_STEP = "expect_no_violation"


def file_size(past: int) -> Files:
    """As dense with steps as a real spec."""
    change = "{queue: a, used: {cpus: 1, mem: 1GiB}}"
    pair = f"  - set_usage: {change}\n  - expect_usage: {change}\n"
    spec = f"{ONE_QUEUE}steps:\n" + pair * (((32 << 20) - 100) // len(pair))
    return {"spec.yaml": spec.ljust((32 << 20) + past)}


def unread(value: str) -> Files:
    """A spec with a value that a merge key brings in and its own key overrides, so that it is only parsed."""
    return {"spec.yaml": f"{ONE_QUEUE}<<:\n  description: {value}\ndescription: none\n{steps(NO_STEP)}"}


def nesting(past: int) -> Files:
    return unread("[" * (62 + past) + "]" * (62 + past))


def aliases(past: int) -> Files:
    """Each list is ten of the one before, and the largest, of 1,111,111 values, comes seven more times."""
    levels = joined(6, lambda n: f"&a{n + 1} [{f'*a{n}, ' * 10}]")
    return unread(f"[&a0 x, {levels}, {'*a6, ' * (7 + past)}]")


def long_list(past: int) -> Files:
    return unread(f"[{'a, ' * (2_000_000 + past)}]")


def chain(past: int) -> Files:
    files = {f"_{n}.yaml": steps(f"include: _{n + 1}.yaml") for n in range(1, 32 + past)}
    return {**files, "spec.yaml": ONE_QUEUE + steps("include: _1.yaml"), f"_{32 + past}.yaml": steps(NO_STEP)}


def included_steps(past: int) -> Files:
    return {
        "spec.yaml": ONE_QUEUE + steps(["include: _thousand.yaml"] * 1000, [NO_STEP] * past),
        "_thousand.yaml": steps(["advance: 1s", "expect_usage: {queue: a, used: {}}"] * 500),
    }


def cases(past: int) -> Files:
    matrix = f"matrix: {{a: [{joined(1000, str)}], b: [{joined(100 + past, str)}]}}\n"
    return {"spec.yaml": ONE_QUEUE + matrix + steps("advance: <a>s", "advance: <b>s", NO_STEP)}


def agent_count(past: int) -> Files:
    return {"spec.yaml": ONE_QUEUE + agents(100_000 + past) + steps("stabilize", NO_STEP)}


def task_count(past: int) -> Files:
    launch = f"launch_task: {{name: t, count: {1_000_000 + past}, {SMALL}}}"
    return {"spec.yaml": ONE_QUEUE + agents(20_000, 50) + steps(launch, "stabilize", "expect_tasks: {t-*: running}")}


# Each under the words with which its refusal names it.
LIMITS: dict[str, Callable[[int], Files]] = {
    "32 MiB a file": file_size,
    "64 deep": nesting,
    "10,000,000 values": aliases,
    "2,000,000 values": long_list,
    "32 deep": chain,
    "1,000,000 steps": included_steps,
    "100,000 cases": cases,
    "100,000 agents": agent_count,
    "1,000,000 tasks": task_count,
}
