#!/usr/bin/env python3
"""A profile's total against the CPU time that the kernel charged, and the share of a function in short-lived tasks.

usage: tests/bench/totals.py BUILD

It records four programs under each engine, as the user who runs it. The truth is what bash's `times` says of the same
run, and for samples/programs/brief.c what that program measured of itself.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "samples/programs"
COMMANDS = [
    "./split 1",
    "dd if=/dev/zero of=/dev/null bs=4k count=2000000 status=none",
    "./brief threads truth",
    "./brief processes truth",
]


def measure(tools: Path, engine: str, command: str, folder: Path) -> str:
    script = f"{command} >/dev/null; LC_ALL=C; times"
    record = [tools / "collect", "-q", "--engine", engine, "-o", "rec", "bash", "-c", script]
    times = subprocess.check_output(record, cwd=folder, text=True)
    parts = re.findall(r"(\d+)m([\d.]+)s", times)
    charged = sum(60 * int(minutes) + float(seconds) for minutes, seconds in parts) * 1e9
    lines = subprocess.check_output([tools / "fold", "-q", "rec"], cwd=folder, text=True).splitlines()[1:]

    def share(frame: str) -> float:
        return sum(int(line.rsplit(" ", 1)[1]) for line in lines if frame in line) / charged

    gaps = " ".join(f"{share(';' + frame):6.1%} {frame}" for frame in ("[kernel]", "[unsampled]", "[lost]"))
    report = f"{share(''):7.1%} of the charge {gaps}  {engine} {command.split(' if=')[0]}"
    if "brief" not in command:
        return report
    true_share = int((folder / "truth").read_text().split()[0]) / charged
    return f"{report}: brief_work {share(';brief_work'):.1%}, truly {true_share:.1%}"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for program in ("split", "brief"):
            source = PROGRAMS / f"{program}.c"
            subprocess.run(["cc", "-O2", "-g", "-pthread", source, "-o", folder / program], check=True)
        for engine in ("perf", "ptrace", "timer"):
            for command in COMMANDS:
                print(measure(Path(sys.argv[1]).resolve() / "bin", engine, command, folder), flush=True)


if __name__ == "__main__":
    main()
