#!/usr/bin/env python3
"""What collect costs a program.

usage: tests/bench/cost.py BUILD [--rounds N] [--way OPTIONS]... -- COMMAND...

In each round the command runs several times at once on one CPU, so that all meet the same machine: alone, and under
collect with each --way's options, or with none. A run's cost is its own CPU time, and that of the threads with which
collect takes its CPU to read a Python stack. The rest of collect's time is given beside that. It is an upper
bound, since part of it grows with the elapsed time, which sharing the CPU stretches.
"""

import argparse
import os
import re
import statistics
import subprocess

# Prints the command's times, and then the name and the nanoseconds of each of collect's threads.
WRAPPER = """
taskset -c "$0" "$@" >/dev/null
times
for task in /proc/$PPID/task/*; do read -r name <"$task/comm"; read -r ns _ <"$task/schedstat"; echo "$name $ns"; done
"""


def seconds_of(report: str) -> tuple[float, float]:
    """The program's, and collect's own."""
    _, children, *threads = report.splitlines()
    program = sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(r"(\d+)m([\d.]+)s", children))
    followers = sum(int(line.split()[-1]) for line in threads if line.startswith("follower")) / 1e9
    return program + followers, sum(int(line.split()[-1]) for line in threads) / 1e9 - followers


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--way", action="append")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    collect = [f"{options.build}/bin/collect", "-q", "-o", "/dev/null"]
    ways = {"alone": [], **{way or "default": collect + way.split() for way in options.way or [""]}}
    program = ["env", "LC_ALL=C", "bash", "-c", WRAPPER, str(max(os.sched_getaffinity(0))), *options.command]
    times: dict[str, list[tuple[float, float]]] = {way: [] for way in ways}
    for number in range(options.rounds):
        order = [*ways][number % len(ways) :] + [*ways][: number % len(ways)]
        runs = {way: subprocess.Popen(ways[way] + program, stdout=subprocess.PIPE, text=True) for way in order}
        for way, run in runs.items():
            times[way].append(seconds_of(run.communicate()[0]))
    for way in [*ways][1:]:
        pairs = [*zip(times[way], times["alone"], strict=True)]
        costs = [100 * (time[0] / alone[0] - 1) for time, alone in pairs]
        own = statistics.median(100 * time[1] / alone[0] for time, alone in pairs)
        error = statistics.stdev(costs) / len(costs) ** 0.5
        print(f"{way}: the program {statistics.mean(costs):+.1f}% (standard error {error:.1f}), collect {own:.1f}%")


if __name__ == "__main__":
    main()
