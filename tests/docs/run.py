"""Runs the commands of the manual, each page in its own copy of the current folder.

usage: run.py PAGE...

Prints for each block "ran", "FAILED", "never run", or "skipped" if this machine lacks what it needs. Exits with 1 if
one failed. $PROBE is the program that tests/probe.c makes. docs/testing.md has the rules.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pages import ROOT, Page

SECONDS_FOR_A_BLOCK = 600
PAGES_AT_ONCE = 4  # most commands sleep for much of their time

NEVER_RUN = {
    r"\b(sudo|sysctl|apt|apt-get|dpkg|dnf|pacman|pip|micromamba|conda|docker|ssh|scp|git|curl)\s|--debuginfod": (
        "it changes this machine or reaches another"
    ),
    r"\b(make|bats)(\s|$)|(^|\s)(tests/bench/|tests/run|\.ci/)": "it builds, tests or measures flamepipe itself",
    r"\bspark-submit\b": "`make test-fleet` runs it",
    r"\b(collect|perf)\b[^|\n]* (-a|--all-cpus|--cgroup)\b|\b(pgrep|pidof|pkill)\b|(-p|--pid|jstack|kill( -\w+)?) \d": (
        "it names processes that are not the test's"
    ),
}

UNLESS_ROOT = "needs root" if os.geteuid() else None

# What a block may need: why it is skipped otherwise, and a command that succeeds where it is to be had. These ask the
# machine, never flamepipe.
NEEDS = {
    **{
        rf"(^|\s){re.escape(program)}\s": (f"{program} is not installed", f"command -v {program}")
        for program in ("c++", "gdb", "go", "jq", "jstack", "node", "perf", "sqlite3", "valgrind", "zstd")
    },
    r"--to graph": ("dot is not installed", "command -v dot"),
    r"--stat\b|\bcollect\b.* -e |--engine perf|(^|\s)perf record": ("perf_event is refused", '"$PROBE" perf_event'),
    r"--wall\b|--off-cpu\b|--engine ptrace|\bgdb ": ("ptrace is refused", '"$PROBE" ptrace'),
    r"(^|\s)perf (record|script)": (UNLESS_ROOT or "perf cannot record stacks", "perf record -q -g -o /dev/null true"),
    r"-e (call|sched|syscalls):": (UNLESS_ROOT or "there is no tracefs", '"$PROBE" tracefs'),
    r"(?i)\$pid\b": (UNLESS_ROOT or "attaching is refused", '"$PROBE" attach'),
}


def refusal_of(script):
    """The outcome and its reason, for a block that is not to be run."""
    script = re.sub(r"(?m)(^|\s)#.*", "", script)
    for pattern, reason in NEVER_RUN.items():
        if re.search(pattern, script):
            return "never run", reason
    for pattern, (reason, probe) in NEEDS.items():
        if (
            re.search(pattern, script)
            and subprocess.run(["bash", "-c", probe], capture_output=True, check=False).returncode
        ):
            return "skipped", reason
    return None


@contextlib.contextmanager
def started(command, **options):
    """Ends the process, and all that it started, on leaving."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def start_target(script, folder, stack):
    """Starts the process that $PID stands for, and waits until it is ready."""
    if "jstack" in script:
        command = ["java", ROOT / "tests/data/text/Waits.java"]
    else:
        # A command in the background ends only when its target does.
        command = [folder / ".server", "5" if script.endswith("&") else str(SECONDS_FOR_A_BLOCK)]
    target = stack.enter_context(started(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
    target.stdout.readline()
    return str(target.pid)


def failure_of(script, folder):
    """Runs a block, and returns what it printed if it failed."""
    allowed = 3 if re.search(r"--fail-over|--budget|profile-gate", script) else 0
    guard = f"trap 's=$?; ((s == {allowed})) || {{ echo \"status $s: $BASH_COMMAND\"; exit 1; }}' ERR"
    ending = "wait $!" if script.endswith("&") else "true"
    script = script.replace(" && ", "; ")  # the trap does not see a failure before &&
    environment = dict(os.environ, HOME=str(folder))
    with contextlib.ExitStack() as stack:
        if re.search(r"(?i)\$pid\b", script):
            environment["PID"] = environment["pid"] = start_target(script, folder, stack)
        log = stack.enter_context(tempfile.TemporaryFile())
        command = ["bash", "-Euo", "pipefail", "-c", f"{guard}\n{script}\n{ending}"]
        shell = stack.enter_context(started(command, cwd=folder, env=environment, stdout=log, stderr=log))
        with contextlib.suppress(subprocess.TimeoutExpired):
            if shell.wait(SECONDS_FOR_A_BLOCK) == 0:
                return None
        log.seek(0)
        return log.read()[-2000:].decode(errors="replace") or "it did not end"


def run_page(name):
    results = []
    with tempfile.TemporaryDirectory(dir="..") as scratch:
        folder = Path(shutil.copytree(".", Path(scratch).resolve() / "page", symlinks=True))
        for block in Page(name).commands:
            if refusal := refusal_of(block.text):
                outcome, reason = refusal
                results.append(f"{outcome} {block.place}: {reason}")
            elif failure := failure_of(block.text, folder):
                results.append(f"FAILED {block.place}:\n{block.text}\n{failure}")
            else:
                results.append(f"ran {block.place}")
    return results


def main(*names):
    with ThreadPoolExecutor(PAGES_AT_ONCE) as pool:
        results = [result for page in pool.map(run_page, names) for result in page]
    print("\n".join(results))
    sys.exit(any(result.startswith("FAILED") for result in results))


if __name__ == "__main__":
    main(*sys.argv[1:])
