"""The benchmark's generated inputs. Each function fills a folder."""

import random
from collections.abc import Iterator
from pathlib import Path

LEDGER_SETUP = """scheduler:
  capacity:
    queues:
      a: {capacity: 50%}
      b: {capacity: 50%}
cluster:
  agents:
    a1: {cpus: 8, mem: 16GiB}
"""


def ledger_pair(
    verb: str, queue: str, counter: str, change: tuple[str, str], total: tuple[str, str]
) -> tuple[str, str]:
    """A change and its check, as spec steps and as Gherkin steps."""
    spec = (
        f"  - {verb}_usage: {{queue: {queue}, {counter}: {{cpus: {change[0]}, mem: {change[1]}}}}}\n"
        f"  - expect_usage: {{queue: {queue}, {counter}: {{cpus: {total[0]}, mem: {total[1]}}}}}\n"
    )
    direction = "rises" if verb == "inc" else "falls"
    feature = (
        f"    When {counter} of queue {queue} {direction} by {change[0]} cpus and {change[1]} MiB\n"
        f"    Then {counter} of queue {queue} is {total[0]} cpus and {total[1]} MiB\n"
    )
    return spec, feature


def ledger_pairs(steps: int, seed: int) -> Iterator[tuple[str, str]]:
    chance = random.Random(seed)
    totals: dict[tuple[str, str], tuple[int, int]] = {}
    for _ in range(steps // 2):
        key = (chance.choice("ab"), chance.choice(["used", "pending", "reserved", "am_used"]))
        held, change = totals.get(key, (0, 0)), (chance.randint(1, 8), chance.randint(1, 4096))
        sign = -1 if held[0] >= change[0] and held[1] >= change[1] and chance.random() < 0.5 else 1
        total = totals[key] = (held[0] + sign * change[0], held[1] + sign * change[1])
        verb = "inc" if sign > 0 else "dec"
        yield ledger_pair(verb, *key, (str(change[0]), str(change[1])), (str(total[0]), str(total[1])))


def files(folder: Path, count: int, steps: int = 20) -> None:
    """Specs that stand alone, with no fragment to share, and the same as features."""
    for index in range(count):
        spec, feature = map("".join, zip(*ledger_pairs(steps, index), strict=True))
        (folder / f"{index}.yaml").write_text(f"name: ledger {index}\n{LEDGER_SETUP}steps:\n{spec}")
        (folder / f"{index}.feature").write_text(f"Feature: ledger {index}\n  Scenario: ledger\n{feature}")


def steps(folder: Path, count: int) -> None:
    files(folder, 1, count)


def matrix(folder: Path, cases: int) -> None:
    """Twenty steps, every one of which has a parameter."""
    amount = ("<cpus>", "<mem>")
    pairs = [
        ledger_pair(verb, "ab"[turn % 2], "<counter>", amount, total)
        for turn in range(5)
        for verb, total in [("inc", amount), ("dec", ("0", "0"))]
    ]
    spec, feature = map("".join, zip(*pairs, strict=True))
    counters, cpus, mem = ["used", "pending"], list(range(1, 26)), list(range(1, cases // 50 + 1))
    header = f"matrix:\n  counter: [{', '.join(counters)}]\n  cpus: {cpus}\n  mem: {mem}\n"
    rows = "".join(f"      | {name} | {cores} | {size} |\n" for name in counters for cores in cpus for size in mem)
    (folder / "matrix.yaml").write_text(f"{LEDGER_SETUP}{header}steps:\n{spec}")
    (folder / "matrix.feature").write_text(
        f"Feature: matrix\n  Scenario Outline: ledger\n{feature}    Examples:\n      | counter | cpus | mem |\n{rows}"
    )


def cluster(folder: Path, agents: int, tasks: int, queues: int) -> None:
    """A cluster that the tasks just fill."""
    each = tasks // agents
    tree = "".join(f"      q{index}: {{capacity: 1/{queues}}}\n" for index in range(queues))
    launches = "".join(
        f"  - launch_task: {{name: t{index}, count: {tasks // queues}, queue: q{index}, cpus: 1, mem: 2GiB}}\n"
        for index in range(queues)
    )
    (folder / "cluster.yaml").write_text(
        f"scheduler:\n  capacity:\n    queues:\n{tree}"
        f"cluster:\n  agents:\n    n: {{count: {agents}, cpus: {each}, mem: {2 * each}GiB}}\n"
        f"steps:\n{launches}  - stabilize\n  - expect_tasks: {{t*: {{state: running, count: {tasks}}}}}\n"
    )


def pods(folder: Path, count: int) -> None:
    task = "{cpus: 1, mem: 1GiB, volume: 1GiB}"
    (folder / "pods.yaml").write_text(
        "scheduler:\n  service:\n"
        f"    pods: {{web: {{count: {count}, placement: hostname:UNIQUE, tasks: {{server: {task}}}}}}}\n"
        f"cluster:\n  agents:\n    n: {{count: {count}, cpus: 4, mem: 8GiB, disk: 20GiB}}\n"
        "steps:\n  - stabilize: {within: 100h}\n"
        f"  - expect_tasks: {{web-*: {{state: running, count: {count}}}}}\n"
    )


def idle(folder: Path, days: int) -> None:
    (folder / "idle.yaml").write_text(
        f"{LEDGER_SETUP}steps:\n  - launch_task: {{name: db, queue: a, cpus: 8, mem: 16GiB}}\n  - stabilize\n"
        f"  - stabilize: {{for: {days}days}}\n  - advance: {days}days\n  - expect_tasks: {{db: running}}\n"
    )


def exploring(folder: Path) -> None:
    (folder / "explore.yaml").write_text(
        "scheduler:\n  service:\n"
        "    pods: {web: {count: 3, tasks: {server: {cpus: 1, mem: 1GiB, volume: 1GiB, readiness_check: true}}}}\n"
        "cluster:\n  agents:\n    n: {count: 5, cpus: 4, mem: 8GiB, disk: 20GiB}\n"
        "explore:\n  actions: [replace_pod: web-0, restart_pod: web-1]\n"
        "  eventually: [expect_tasks: {web-*: {state: running, count: 3}}]\n"
    )
