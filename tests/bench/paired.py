#!/usr/bin/env python3
"""Measures `collect --against | fold | render --fail-over 1` on real programs, for docs/guides/ci.md.

It counts the alarms on identical pairs, and how often a planted 3% fails the gate and is named first. It fails on any
alarm, or if fewer than 9 in 10 are named. Everything runs on one CPU, beside a neighbour that comes and goes and
empties the caches. Root runs it as an ordinary user.
"""

import argparse
import contextlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ORDINARY_USER = 65533
PLANTED_PERCENT = 3

NEIGHBOUR = """
import random, time
block = bytearray(64 << 20)
while True:
    end = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < end:
        bytes(block)
    time.sleep(random.uniform(0.05, 1))
"""

QUERIES = """
CREATE TABLE t AS SELECT value AS id, value * 7919 % 100003 AS key, printf('row %d', value) AS label
    FROM generate_series(1, 70000);
CREATE INDEX by_key ON t(key);
SELECT count(*) FROM t a JOIN t b ON a.id = b.key;
SELECT key % 100, max(label) FROM t GROUP BY 1;
SELECT sum(length(randomblob(1000))) FROM generate_series(1, {blobs});
"""

SCRIPT = """
import json, re, sys, zlib
records = [dict(id=i, name=f"item {i * 7919 % 10007}") for i in range(40_000)]
text = json.dumps(records)
names = sorted(record["name"] for record in json.loads(text))
print(len(re.findall(r"item \\d+7", text)), len(names))
for _ in range(int(sys.argv[1])):
    zlib.compress(text[:5000].encode())
"""


def orders(side: str, extra: float) -> list[str]:
    """Fewer buckets make longer chains. Each side has a file of its own, as two builds do."""
    buckets = round(8192 / (1 + extra * 16))
    source = ROOT / "samples/programs/orders.c"
    subprocess.run(["cc", "-O2", "-g", f"-DBUCKETS={buckets}", source, "-o", side], check=True)
    return [f"./{side}", "10"]


def sqlite(_side: str, extra: float) -> list[str]:
    return ["sqlite3", ":memory:", QUERIES.format(blobs=round(2000 + extra * 6000))]


def python(_side: str, extra: float) -> list[str]:
    return ["/usr/bin/python3", "-c", SCRIPT, str(round(100 + extra * 300))]


@dataclass
class Program:
    name: str
    command: Callable[[str, float], list[str]]  # `extra` adds work to the culprit, roughly 10% of the total for 1
    culprit: str


PROGRAMS = [
    Program("orders", orders, "find_customer"),
    Program("sqlite3", sqlite, "sqlite3_randomness"),
    Program("python3", python, "deflate"),
]


@dataclass
class Result:
    failed: bool
    verdict: str
    named: bool
    percent: float
    rounds: int
    seconds: float


def compare(program: Program, extra: float, length: list[str]) -> Result:
    collect = ["collect", "-q", *length, "--against", shlex.join(program.command("old", 0)), "--"]
    pipeline = shlex.join(collect + program.command("new", extra))
    pipeline += " | fold -q | tee last.folded | render -q --fail-over 1 --to json"
    user = {"user": ORDINARY_USER, "group": ORDINARY_USER, "extra_groups": []} if os.geteuid() == 0 else {}
    start = time.monotonic()
    run = subprocess.run(
        ["bash", "-o", "pipefail", "-c", pipeline], stdin=subprocess.DEVNULL, capture_output=True, text=True, **user
    )
    if run.returncode not in (0, 3):
        sys.exit(f"{program.name} could not be compared:\n{run.stderr}")
    report = json.loads(run.stdout)
    first = (report["gate"]["findings"] or [{}])[0]
    # A finding in a callee of the culprit names it as the caller, and one in code without a name as the nearest name.
    names = [first.get("function"), first.get("caller"), *first.get("named_callers", [])[:1]]
    result = Result(
        failed=run.returncode == 3,
        verdict=report["verdict"],
        named=program.culprit in names,
        percent=report["total"]["change_percent"],
        rounds=report["before"]["runs"],
        seconds=time.monotonic() - start,
    )
    print(f"  {program.name}, {result.rounds} rounds in {result.seconds:.0f} s: {report['gate']['reason']}", flush=True)
    return result


def calibrate(program: Program) -> float:
    """The `extra` that costs 3% on this machine. Cost is not quite in proportion to it, so this takes two steps."""
    extra = PLANTED_PERCENT / compare(program, 1, ["--rounds", "4"]).percent
    return extra * PLANTED_PERCENT / compare(program, extra, ["--rounds", "40"]).percent


def summarize(results: list[Result]) -> str:
    percents = [result.percent for result in results]
    rounds = [result.rounds for result in results]
    inconclusive = sum(result.verdict == "inconclusive" for result in results)
    return (
        f"total {statistics.mean(percents):+.2f}%, deviation {statistics.pstdev(percents):.2f}; "
        f"{inconclusive} inconclusive; {min(rounds)} to {max(rounds)} rounds; "
        f"at most {max(result.seconds for result in results):.0f} s"
    )


def series(count: int, extras: dict[str, float], seconds: float, keep: Path | None) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {}
    for i in range(count):
        program = PROGRAMS[i % len(PROGRAMS)]
        extra = extras.get(program.name, 0)
        results.setdefault(program.name, []).append(compare(program, extra, ["-d", str(seconds)]))
        if keep:
            shutil.copy("last.folded", keep / f"{'planted' if extra else 'identical'}-{i}-{program.name}.folded")
    return results


def measure(arguments: argparse.Namespace) -> bool:
    alarms = named = 0
    if arguments.planted:
        print("Calibrating")
        extras = {program.name: calibrate(program) for program in PROGRAMS}
        print("Planted")
        for name, results in series(arguments.planted, extras, arguments.planted_seconds, arguments.keep).items():
            count = sum(result.failed and result.named for result in results)
            print(f"{name}: {count} of {len(results)} found and named; {summarize(results)}")
            named += count
    print("Identical")
    for name, results in series(arguments.identical, {}, arguments.identical_seconds, arguments.keep).items():
        count = sum(result.failed for result in results)
        print(f"{name}: {count} alarms in {len(results)}; {summarize(results)}")
        alarms += count
    print(f"{alarms} alarms in {arguments.identical} identical pairs; {named} of {arguments.planted} found and named")
    return alarms == 0 and named >= 0.9 * arguments.planted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--identical", type=int, default=60, metavar="PAIRS")
    parser.add_argument("--planted", type=int, default=10, metavar="PAIRS")
    parser.add_argument("--identical-seconds", type=float, default=55, metavar="SECONDS")
    parser.add_argument("--planted-seconds", type=float, default=55, metavar="SECONDS")
    parser.add_argument("--no-neighbour", action="store_true", help="for a machine that is busy already")
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), metavar="FOLDER", help="for fold's outputs")
    arguments = parser.parse_args()
    build = Path(os.environ.get("FLAMEPIPE_BUILD", ROOT / "build")).resolve()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.chmod(folder, 0o777)
        os.chdir(folder)
        for part in "bin", "lib":
            shutil.copytree(build / part, part)
        os.environ.update(PATH=f"{folder}/bin:{os.environ['PATH']}", HOME=folder, TMPDIR=folder)
        if not arguments.no_neighbour:
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", NEIGHBOUR])).kill)
        passed = measure(arguments)
    print(f"CPU time: {sum(os.times()[:4]):.0f} s; load at the end: {os.getloadavg()[2]:.1f}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
