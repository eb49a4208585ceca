"""Seeded properties of fold and render on random profiles. Usage, in an empty folder: PROPERTY ROUNDS"""

import gzip
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from profile_writers import CALL_GRAPHS, WRITERS, folded, write

# Nanoseconds in one unit of the weights that the file holds.
SCALES = {"gperftools": 1000, "cpuprofile": 1000, "trace-events": 1000, "macos-sample": 10**6}
# Formats whose events and units let them merge.
FAMILIES = (
    ["perf", "perf-script", "pprof", "folded", "svg"],
    ["gdb", "jstack", "bpftrace", "bcc", "dtrace", "folded"],
    ["gperftools", "folded"],
    ["gperftools-heap", "svg"],
    ["callgrind", "folded"],
    ["speedscope", "speedscope-evented", "folded"],
    ["cpuprofile", "folded"],
    ["xctrace", "svg"],
)
# Those that also tell how many samples each stack has.
COUNTED = (FAMILIES[1], ["perf", "perf-script"])


def run(*command, statuses=(0,)):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in statuses, f"{command} exits {done.returncode}: {done.stderr}"
    return done.stdout if done.returncode == 0 else None


def random_samples(rng, name="folded"):
    """Few functions, so that recursion and repeated stacks are common. A dump repeats a stack for its weight."""
    heaviest = 4 if name in ("gdb", "jstack", "goroutines") else 2 ** rng.randint(1, 36)
    count = rng.randint(1, 60)
    return [(rng.choices(range(6), k=rng.randint(1, 7)), rng.randint(1, heaviest)) for _ in range(count)]


def save(rng, path, name, samples):
    data = write(name, samples)
    Path(path).write_bytes(gzip.compress(data) if rng.random() < 0.3 else data)
    return path


def summed(samples, scale=1):
    sums = Counter()
    for stack, weight in samples:
        sums[tuple(stack)] += weight * scale
    return sums


def parse(text):
    """Frames that are no function of the samples, such as the command's name, are left out."""
    frame = re.compile(r"\bf(\d)(?!\d)|\[app\+0x([0-9a-f]+)\]")
    lines = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("# "))
    return summed(([int(n) if n else int(at, 16) // 16 for n, at in frame.findall(s)], int(w)) for s, _, w in lines)


def by_leaf(sums):
    return summed((stack[-1:], weight) for stack, weight in sums.items())


def readers(rng):
    for name in WRITERS:
        samples = random_samples(rng, name)
        got, want = parse(run("fold", save(rng, name, name, samples))), summed(samples, SCALES.get(name, 1))
        assert by_leaf(got) == by_leaf(want) if name in CALL_GRAPHS else got == want, f"{name}: {got} is not {want}"


def filters(rng):
    samples, f = random_samples(rng), rng.randrange(6)
    samples += [([f, (f + 1) % 6], 1), ([(f + 1) % 6], 1)]
    path = save(rng, "in", "folded", samples)
    truths = {
        "--focus": [(s, w) for s, w in samples if f in s],
        "--ignore": [(s, w) for s, w in samples if f not in s],
        "--hide": [([g for g in s if g != f], w) for s, w in samples],
        "--prune": [(s[: len(s) - s[::-1].index(f)] if f in s else s, w) for s, w in samples],
    }
    for flag, truth in truths.items():
        assert parse(run("render", "--to", "folded", flag, f"f{f}", path)) == summed(truth), flag
    collapsed = parse(run("render", "--to", "folded", "--collapse-recursion", path))
    assert by_leaf(collapsed) == by_leaf(summed(samples))


def outputs(rng):
    """tests/unit/exchange/exports_test.c does the same for pprof, callgrind and speedscope."""
    samples = random_samples(rng)
    Path("in").write_text(folded(samples))
    for flags in (["svg"], ["svg", "--reverse"], ["svg", "--flamechart"], ["svg", "--minwidth", "50"], ["html"]):
        run("render", "--to", *flags, "in", "-o", "out")
        assert parse(run("fold", "out")) == summed(samples), flags
    report = json.loads(run("render", "--to", "json", "in"))
    assert report["total"] == sum(weight for _, weight in samples)
    for function in report["functions"]:
        f = int(function["name"][1:])
        assert function["self"] == sum(weight for stack, weight in samples if stack[-1] == f)
        assert function["total"] == sum(weight for stack, weight in samples if f in stack)
    assert sum(function["self"] for function in report["functions"]) == report["total"]


def cuts(rng):
    """The streamed formats that are not plain text. Names may be lost with the file's end, so weights are compared."""
    for name in ("perf", "gperftools", "gperftools-heap", "xctrace"):
        samples = [([f, rng.randrange(6)], rng.randrange(100, 1000)) for f in range(3)]
        data, weights = write(name, samples), [weight * SCALES.get(name, 1) for _, weight in samples]
        for size in range(len(data) + 1):
            done = subprocess.run(["fold", "--from", name], input=data[:size], capture_output=True)
            got = sorted(int(line.split()[-1]) for line in done.stdout.splitlines() if not line.startswith(b"# "))
            assert done.returncode == 0 or (done.returncode == 1 and done.stderr and not got), (name, size, done)
            assert got == sorted(weights[: len(got)]), (name, size, got)
        assert len(got) == len(weights), name


def fold_in_groups(rng, paths, flags):
    """Folds random groups of the files, and then random groups of the results. None if any fold refuses."""
    paths = rng.sample(paths, len(paths))
    while True:
        parts = []
        while paths:
            size = rng.randint(1, 3)
            group, paths = paths[:size], paths[size:]
            if (text := run("fold", *flags, *group, statuses=(0, 1))) is None:
                return None
            parts.append(f"part-{rng.getrandbits(64):x}")
            Path(parts[-1]).write_text(text)
        if len(parts) == 1:
            return text
        paths, flags = parts, []


def random_files(rng, names):
    chosen = rng.choices(names, k=rng.randint(2, 6))
    return [save(rng, f"{number}.{name}", name, random_samples(rng, name)) for number, name in enumerate(chosen)]


def associativity(rng):
    for family in (*FAMILIES[:2], rng.choice([*FAMILIES[2:], *COUNTED])):
        paths = random_files(rng, family)
        flags = [flag for flag in ("--lines", "--instructions", "--no-comm", "--no-inline") if rng.random() < 0.3]
        flags += rng.choice([[], ["--header"], ["--plain"], ["--samples"] if family in COUNTED else []])
        assert fold_in_groups(rng, paths, flags) == run("fold", *flags, *paths), f"{flags} {paths}"
    # With headers, what cannot be merged is refused however it is grouped.
    paths = random_files(rng, list(WRITERS))[:3]
    assert fold_in_groups(rng, paths, ["--header"]) == run("fold", "--header", *paths, statuses=(0, 1)), paths


if __name__ == "__main__":
    check = {check.__name__: check for check in (readers, filters, outputs, cuts, associativity)}[sys.argv[1]]
    for seed in range(int(sys.argv[2])):
        print("seed", seed, flush=True)
        check(random.Random(seed))
