"""Prints jobs.csv: a made-up day of mostly small jobs and a few wide ones, for a machine of 64 cpus."""

import random

chance, submitted = random.Random(1), 0
print("job,submitted,seconds,limit,cpus")
for job in range(200):
    submitted += round(chance.expovariate(1 / 420))
    cpus = chance.choices([1, 2, 4, 8, 32, 48], [30, 25, 20, 15, 7, 3])[0]
    seconds = round(chance.uniform(1800, 7200) if cpus > 8 else chance.uniform(60, 1800))
    print(job, submitted, seconds, round(seconds * chance.uniform(1, 1.5)), cpus, sep=",")
