#!/usr/bin/env python3
"""How many stacks are whole, and how many are wrong without being marked, by a program's own shadow stack.

usage: tests/bench/stacks.py BUILD [--engine NAME]... [--compiler NAME]... [--flags FLAGS]... [--seconds N] [--check]
       tests/bench/stacks.py BUILD --recorded PROGRAM --symfs FOLDER [--check]

It builds samples/programs/shadow.c with each compiler and set of flags, records it under each engine, and prints a line
for each run and a total for each engine. With --check it fails if more than 1 stack in 1,000 is wrong and unmarked, or
if a run has too few whole ones. --recorded judges a run on another machine, which left PROGRAM.rec and PROGRAM.out.
"""

import argparse
import bisect
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "samples/programs/shadow.c"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
FLAGS = [
    "-O0",
    "-O2 -g",
    "-O2 -fno-omit-frame-pointer",
    "-O3 -static",
    f"-O0 {NO_TABLES}",
    f"-O2 {NO_TABLES}",
    f"-O2 {NO_TABLES} -fno-omit-frame-pointer",
    f"-Os {NO_TABLES} -no-pie",
    f"-O3 {NO_TABLES} -fstack-protector-all -fstack-clash-protection -fcf-protection",
    f"-O2 {NO_TABLES} -s",
]
ENGINES = {"perf": ["-F", "9999"], "ptrace": ["-F", "1999"], "timer": []}
HELPERS = {"take_many", "compare", "pass_on", "jump_on", "leave_by_jump", "on_signal"}  # they run only above main
MOST_WRONG = 0.001
WRONG_BY_CHANCE = 2  # in a run too short to tell 1 in 1,000
LEAST_WHOLE = 0.97
LEAST_WHOLE_RECORDED = 0.99
LEAST_WHOLE_STRIPPED = 0.35


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def build(compiler: str, flags: str, program: Path) -> list[tuple[int, str]]:
    """Returns the program's functions by address, from before it is stripped."""
    kept = [flag for flag in flags.split() if flag != "-s"]
    subprocess.run([compiler, *kept, SOURCE, "-o", program], check=True)
    rows = [line.split() for line in output_of("nm", "-n", program).splitlines()]
    if "-s" in flags.split():
        subprocess.run(["strip", program], check=True)
    return [(int(row[0], 16), row[2]) for row in rows if row[1] in "tT"]


def name_of(frame: str, functions: list[tuple[int, str]]) -> str:
    if functions and (unnamed := re.fullmatch(r"\[shadow\+0x(\w+)\]", frame)):
        frame = functions[bisect.bisect(functions, (int(unnamed[1], 16), "~")) - 1][1]
    return frame.split(".")[0]


def measure(tools: Path, engine: str, program: Path, functions: list[tuple[int, str]], seconds: str) -> Counter[str]:
    recording = program.with_suffix(".rec")
    options = ["-q", "--engine", engine, *ENGINES[engine], "-o", recording]
    printed = output_of(tools / "collect", *options, program, seconds)
    return judge(printed, output_of(tools / "fold", "-q", "--no-inline", recording), functions)


def judge(printed: str, folded: str, functions: list[tuple[int, str]]) -> Counter[str]:
    """Counts samples. A stack that is not marked is right if the program had it, and it starts at _start."""
    truth = {"main", *printed.split()}
    lines = folded.splitlines()
    header = json.loads(lines[0].removeprefix("# flamepipe "))
    weights: Counter[str] = Counter()
    for line in lines[1:]:
        stack, weight = line.rsplit(" ", 1)
        frames = [name_of(frame, functions) for frame in stack.split(";")[1:] if not frame.endswith("_[k]")]
        shadow = ";".join(name for name in frames if name == "main" or name.startswith("in_"))
        if frames[:1] == ["[truncated]"]:
            weights["marked"] += int(weight)
        elif shadow or HELPERS.intersection(frames):
            is_right = shadow in truth and frames[0] == "_start"
            weights["whole" if is_right else "wrong"] += int(weight)
            if not is_right:
                print(f"wrong: {stack}", file=sys.stderr)
    scale = header["samples"] / weights.total()
    return Counter({kind: max(1, round(weight * scale)) for kind, weight in weights.items()})


def report(label: str, counts: Counter[str]) -> None:
    total = counts.total()
    print(f"{total:7} samples {counts['whole'] / total:8.2%} whole {counts['wrong'] / total:8.3%} wrong  {label}")


def has_too_many_wrong(counts: Counter[str]) -> bool:
    return counts["wrong"] > max(MOST_WRONG * counts.total(), WRONG_BY_CHANCE)


def judge_recorded(tools: Path, program: Path, symfs: str) -> bool:
    """Returns whether it failed."""
    folded = output_of(tools / "fold", "-q", "--no-inline", "--symfs", symfs, f"{program}.rec")
    counts = judge(Path(f"{program}.out").read_text(), folded, [])
    report(str(program), counts)
    return counts["whole"] < LEAST_WHOLE_RECORDED * counts.total() or has_too_many_wrong(counts)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--engine", action="append", choices=ENGINES)
    parser.add_argument("--compiler", action="append")
    parser.add_argument("--flags", action="append")
    parser.add_argument("--seconds", default="1")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--recorded", type=Path)
    parser.add_argument("--symfs", default="/")
    options = parser.parse_args()
    if options.recorded:
        sys.exit(judge_recorded(options.build / "bin", options.recorded, options.symfs) and options.check)
    totals: dict[str, Counter[str]] = {engine: Counter() for engine in options.engine or ENGINES}
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "shadow")
        for compiler in options.compiler or ["gcc", "clang"]:
            for flags in options.flags or FLAGS:
                functions = build(compiler, flags, program)
                for engine, total in totals.items():
                    if engine == "timer" and "-static" in flags:
                        continue
                    counts = measure(options.build / "bin", engine, program, functions, options.seconds)
                    report(f"{engine} {compiler} {flags.replace(NO_TABLES, '(no tables)')}", counts)
                    total.update(counts)
                    least = LEAST_WHOLE_STRIPPED if "-s" in flags.split() else LEAST_WHOLE
                    failed |= counts["whole"] < least * counts.total()
    for engine, total in totals.items():
        report(f"{engine}, in all", total)
        failed |= has_too_many_wrong(total)
    sys.exit(options.check and failed)


if __name__ == "__main__":
    main()
