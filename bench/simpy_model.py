"""First come, first served on one pool of processors, in SimPy. It prints the figures of a trace as JSON."""

import json
import math
import sys
from pathlib import Path

import simpy
from simpy.events import ProcessGenerator

PROCESSORS = 256


def main() -> None:
    lines = (line.split() for line in Path(sys.argv[1]).read_text().splitlines() if not line.startswith(";"))
    jobs = [(int(fields[1]), int(fields[3]), int(fields[4])) for fields in lines]
    clock = simpy.Environment(jobs[0][0])
    pool = simpy.Container(clock, PROCESSORS, PROCESSORS)
    waits: list[float] = []

    def run(seconds: int, processors: int) -> ProcessGenerator:
        yield clock.timeout(seconds)
        yield pool.put(processors)

    # One process that takes the jobs in order is SimPy's fastest way: no queue of requests builds up.
    def dispatch() -> ProcessGenerator:
        for submitted, seconds, processors in jobs:
            if submitted > clock.now:
                yield clock.timeout(submitted - clock.now)
            yield pool.get(processors)
            waits.append(clock.now - submitted)
            clock.process(run(seconds, processors))

    clock.process(dispatch())
    clock.run()
    waits.sort()
    makespan = clock.now - jobs[0][0]
    figures = {
        "wait.mean": sum(waits) / len(waits),
        "wait.p95": waits[math.ceil(len(waits) * 0.95) - 1],
        "makespan": makespan,
        "utilization.cpus": sum(seconds * processors for _, seconds, processors in jobs) / PROCESSORS / makespan,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
