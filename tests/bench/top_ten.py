#!/usr/bin/env python3
"""Compares our profile of a runtime with that of the runtime's own profiler.

usage: tests/bench/top_ten.py OURS.folded THEIRS.folded

A sample counts for its innermost function in the language, since the other profiler sees no native frames. It prints
their top ten with both shares and our rank.
"""

import re
import sys
from collections import Counter
from pathlib import Path

NOT_FUNCTIONS = re.compile(r"\((garbage collector|program|idle|root)\)|\[")


def shares(path: str, is_ours: bool) -> Counter[str]:
    weights: Counter[str] = Counter()
    for line in Path(path).read_text().splitlines():
        stack, _, weight = line.rpartition(" ")
        frames = [frame for frame in stack.split(";") if not is_ours or re.search(r"_\[[psvn]\]$", frame)]
        if frames and frames[-1] and not line.startswith("# ") and not NOT_FUNCTIONS.match(frames[-1]):
            name = re.sub(r"_\[.\]$|(?<=\S) \([^()]*\)$", "", frames[-1])
            weights[name if name.startswith("(") else name.rpartition(".")[2]] += int(weight)
    return Counter({name: 100 * weight / weights.total() for name, weight in weights.items()})


def main(ours_path: str, theirs_path: str) -> None:
    ours, theirs = shares(ours_path, True), shares(theirs_path, False)
    ranks = {name: rank for rank, (name, _) in enumerate(ours.most_common(), 1)}
    for name, share in theirs.most_common(10):
        print(f"{share:5.1f}% {ours[name]:5.1f}% {ranks.get(name, '-'):>4}  {name}")
    print(sum(ranks.get(name, 11) <= 10 for name, _ in theirs.most_common(10)), "of their ten are among ours")


if __name__ == "__main__":
    main(*sys.argv[1:])
