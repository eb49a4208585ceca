#!/usr/bin/env python3
"""How many stacks of a runtime are whole, and how many are wrong without being marked.

usage: tests/bench/chain.py [--check] < FOLDED

The text is a profile of samples/programs/tiny.py, tiny.js, Tiny.java or `Split.cs tiny`, whose functions each have one
caller. A stack with any of them is right if they follow main in their order. With --check it fails if over 1% are
wrong, or under 97% are whole.
"""

import re
import sys
from collections import Counter

CHAINS = ("main a1 a2 a3 a4 ", "main b1 b2 b3 b4 ")
FUNCTION = re.compile(r"[;.]([ab][1-4]|[mM]ain)_\[[psvn]\]")


def main() -> None:
    weights: Counter[str] = Counter()
    for line in sys.stdin:
        stack, _, weight = line.rpartition(" ")
        calls = "".join(f"{name.lower()} " for name in FUNCTION.findall(stack))
        if line.startswith("# ") or not (calls or "[truncated]" in stack):
            continue
        is_marked = "[truncated]" in stack or "[unread" in stack
        kind = "marked" if is_marked else "right" if any(chain.startswith(calls) for chain in CHAINS) else "wrong"
        weights[kind] += int(weight)
        if kind == "wrong":
            print("wrong:", calls, weight.strip(), file=sys.stderr)
    whole, wrong = 1 - weights["marked"] / weights.total(), weights["wrong"] / weights.total()
    print(f"{whole:.2%} whole, {wrong:.2%} wrong")
    sys.exit("--check" in sys.argv and (wrong > 0.01 or whole < 0.97))


if __name__ == "__main__":
    main()
