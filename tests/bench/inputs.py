"""The benchmark's inputs. Each is made once, in the current folder, from real runs."""

import functools
import itertools
import json
import os
import random
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parents[2] / "samples" / "workloads"
PERF_RECORD = "perf record -q --no-buildid-cache -e cpu-clock -F 4999 -m 4096 --call-graph dwarf,32768"


def shell(command: str) -> str:
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def header(folded: str) -> dict:
    return json.loads(folded.split("\n", 1)[0].removeprefix("# flamepipe "))


def total(lines: Iterable[str]) -> int:
    return sum(int(line.rsplit(" ", 1)[1]) for line in lines if not line.startswith("# "))


def kept(make: Callable[[str], object]) -> Callable[[], str]:
    """The function writes the file that it is given. The result has the function's name, and is made only once."""

    @functools.wraps(make)
    def path() -> str:
        if not os.path.exists(make.__name__):
            make(f"{make.__name__}.part")
            os.rename(f"{make.__name__}.part", make.__name__)
        return make.__name__

    return path


@kept
def templates(path: str) -> None:
    shell(f"g++ -O2 -g '{WORKLOADS}/templates.cpp' -o {path}")


@kept
def compile_data(path: str) -> None:
    shell(f"{PERF_RECORD} -o {path} -- g++ -O2 -g -c '{WORKLOADS}/templates.cpp' -o /dev/null")


@kept
def templates_data(path: str) -> None:
    shell(f"{PERF_RECORD} -o {path} -- ./{templates()} 80")


@kept
def script_text(path: str) -> None:
    """perf script's text of the compile, repeated up to 316 MB."""
    text = shell(f"perf script --no-inline -i {compile_data()} 2>/dev/null")
    text = (text * (316_000_000 // len(text) + 1))[:316_000_000]
    Path(path).write_text(text[: text.rindex("\n\n") + 2])


@kept
def real_stacks(path: str) -> None:
    """The compile's stacks, at most 17,000 of them."""
    lines = shell(f"fold -q --plain {compile_data()}").splitlines(keepends=True)
    chosen = sorted(random.Random(1).sample(range(len(lines)), min(len(lines), 17_000)))
    Path(path).write_text("".join(lines[index] for index in chosen))


def write_distinct_stacks(path: str, count: int) -> None:
    """Stacks of 386 bytes on average, unsorted: the start of a real stack, and then up to four random real frames."""
    real = [line.rsplit(" ", 1)[0].split(";") for line in open(real_stacks())]
    names = sorted(set(itertools.chain(*real)))
    draw, seen, size = random.Random(1), set(), 0
    with open(path, "w") as out:
        while len(seen) < count:
            depth = draw.randint(12, 24) if size < 386 * len(seen) else draw.randint(4, 14)
            stack = ";".join(draw.choice(real)[:depth] + draw.choices(names, k=draw.randint(1, 4)))
            if hash(stack) not in seen:
                seen.add(hash(stack))
                size += out.write(f"{stack} {draw.randint(1, 99)}\n")


@kept
def many_stacks(path: str) -> None:
    write_distinct_stacks(path, 500_000)


@kept
def tenfold_stacks(path: str) -> None:
    write_distinct_stacks(path, 5_000_000)


@kept
def compile_stream(path: str) -> None:
    shell(f"collect -q -F 4999 -o {path} g++ -O2 -g -c '{WORKLOADS}/templates.cpp' -o /dev/null")


@kept
def embedded_stream(path: str) -> None:
    shell(f"fold -q --pack {compile_stream()} -o {path}")


@kept
def python_stream(path: str) -> None:
    shell(f"collect -q -F 4999 -o {path} /usr/bin/python3 '{WORKLOADS}/records.py'")


@kept
def java_stream(path: str) -> None:
    shell(f"collect -q -F 4999 -o {path} javac -d classes '{WORKLOADS.parent}'/programs/*.java")


@kept
def large_program(path: str) -> None:
    """The template program, linked with copies of itself until it has 1 GB of debug information."""
    shell(f"g++ -O2 -g -fno-gnu-unique -c '{WORKLOADS}/templates.cpp' -o templates.o")
    shell("ld -r --force-group-allocation templates.o -o whole.o && objcopy -G none whole.o copy.o")
    # The linker merges the copies' strings, so a copy adds less than its size.
    shell(f"g++ templates.o copy.o -o {path}")
    copies = 11 * 10**8 // (os.path.getsize(path) - os.path.getsize(templates()))
    shell(f"g++ templates.o {'copy.o ' * copies} -o {path}")
