#!/usr/bin/env python3
"""What collect costs a Python program that does little but call functions.

usage: tests/bench/python.py BUILD PYTHON [ROUNDS]

In each round samples/programs/tiny.py runs three times at once on one CPU, so that all meet the same machine: alone,
under `collect --runtimes off`, and under collect. A run's cost is its own CPU time, and that of the threads with which
collect takes its CPU to read it.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import glob, os, sys, time, tiny
os.sched_setaffinity(0, {int(sys.argv[1])})
def used():
    tasks = [t for t in glob.glob(f"/proc/{os.getppid()}/task/*") if open(t + "/comm").read() == "follower\\n"]
    return time.process_time_ns() + sum(int(open(t + "/schedstat").read().split()[0]) for t in tasks)
time.sleep(0.2)
start = used()
tiny.main(800_000)
print(used() - start)
"""


def main(build: str, python: str, rounds: str = "8") -> None:
    collect = [f"{build}/bin/collect", "-q", "-o", "/dev/null"]
    ways = {"alone": [], "--runtimes off": [*collect, "--runtimes", "off"], "default": collect}
    program = [python, "-B", "-c", PROGRAM, str(max(os.sched_getaffinity(0)))]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parents[2] / "samples/programs")}
    times: dict[str, list[int]] = {way: [] for way in ways}
    for _ in range(int(rounds)):
        runs = {way: subprocess.Popen(ways[way] + program, stdout=subprocess.PIPE, env=environment) for way in ways}
        for way, run in runs.items():
            times[way].append(int(run.communicate()[0]))
    for way in list(ways)[1:]:
        costs = [100 * (time / alone - 1) for time, alone in zip(times[way], times["alone"], strict=True)]
        print(f"{way}: median {statistics.median(costs):+.1f}%, from {min(costs):+.1f}% to {max(costs):+.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
