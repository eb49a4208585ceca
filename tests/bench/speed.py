"""The benchmark of docs/speed.md. Usage: BUILD [WORD...], to run only the jobs whose name holds a word.

A wrong answer stops it. A missed goal is only printed, since timings depend on the machine.
"""

import glob
import os
import shutil
import statistics
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import inputs
from inputs import header, shell, total
from timing import Entrant, goal, race

HERE = Path(__file__).resolve().parent


def peer(program: str, arguments: str, *places: str) -> str | None:
    found = shutil.which(program) or next((path for place in places for path in glob.glob(f"{place}/{program}")), None)
    return found and f"{'perl ' if program.endswith('.pl') else ''}{found} {arguments}"


def describe(path: str, count: int, what: str) -> None:
    print(f"  input: {os.path.getsize(path) / 1e6:,.0f} MB, {count:,} {what}")


def race_on_recording(data: str, least_samply_ratio: float) -> None:
    ours = shell(f"fold -q {data}")
    periods = shell(f"perf script -i {data} -F period -G 2>/dev/null").split()
    assert header(ours)["samples"] == len(periods) and total(ours.splitlines()) == sum(map(int, periods))
    assert header(ours)["whole"] > 0.9 * len(periods)
    describe(data, len(periods), "samples")
    times = race(
        {
            "fold": f"fold {data}",
            "perf script --no-inline": f"perf script --no-inline -i {data}",
            "perf script": f"perf script -i {data}",
            "hotspot-perfparser": peer("hotspot-perfparser", f"--input {data}", "/usr/lib/*/libexec", "/usr/libexec"),
            "samply import (no names)": peer("samply", f"import --save-only -o samply.json {data}"),
            "cat": f"cat {data}",
        }
    )
    rival = "perf script --no-inline" if least_samply_ratio > 1 else "perf script"
    goal(f"{rival} / fold", times[rival].median / times["fold"].median, least=10)
    if samply := times.get("samply import (no names)"):
        goal("samply / fold", samply.median / times["fold"].median, least=least_samply_ratio)


def compile_recording() -> None:
    race_on_recording(inputs.compile_data(), 5)


def templates_recording() -> None:
    race_on_recording(inputs.templates_data(), 1)


def against_inferno(times: dict[str, Entrant], least: float) -> None:
    ours = next(iter(times.values()))
    for name, entrant in times.items():
        if name.startswith("inferno"):
            goal(f"inferno / {ours.name}", entrant.median / ours.median, least=least)


def script_text() -> None:
    text = inputs.script_text()
    periods = [int(line.split()[-2]) for line in open(text) if line.endswith("cpu-clock: \n")]
    assert total(shell(f"fold {text}").splitlines()) == sum(periods)
    describe(text, len(periods), "samples")
    commands = {
        "fold": f"fold {text}",
        "stackcollapse-perf.pl": peer("stackcollapse-perf.pl", text),
        "inferno-collapse-perf": peer("inferno-collapse-perf", text),
        "cat": f"cat {text}",
    }
    against_inferno(race(commands), 8)
    inferno = peer("inferno-collapse-perf", "")
    commands = {"fold, piped": f"cat {text} | fold", "inferno, piped": inferno and f"cat {text} | {inferno}"}
    against_inferno(race({**commands, "cat | cat": f"cat {text} | cat"}), 6)


def race_to_svg(folded: str, least: float) -> dict[str, Entrant]:
    lines = open(folded).readlines()
    assert total(shell(f"render -q {folded} | fold -q").splitlines()) == total(lines)
    describe(folded, len(lines), "stacks")
    commands = {
        "render": f"render {folded}",
        "flamegraph.pl": peer("flamegraph.pl", folded, "/usr/share/perl5/Devel/NYTProf"),
        "inferno-flamegraph": peer("inferno-flamegraph", folded),
        "cat": f"cat {folded}",
    }
    times = race(commands)
    against_inferno(times, least)
    return times


def many_stacks() -> None:
    times = race_to_svg(inputs.many_stacks(), 8)
    inferno = times.get("inferno-flamegraph")
    goal("render's peak memory in MB", times["render"].peak_mb, most=inferno.peak_mb if inferno else 254)


def real_stacks() -> None:
    race_to_svg(inputs.real_stacks(), 3)


def overhead() -> None:
    program = f"sqlite3 :memory: '.read {inputs.WORKLOADS}/orders.sql'"
    ways = "--way '' --way '--call-graph fp' --way '-F 19'"
    print(textwrap.indent(shell(f"{HERE}/cost.py $FLAMEPIPE_BUILD --rounds 20 {ways} -- {program}"), "  "), end="")


def cpu_seconds(report: str) -> float:
    return sum(map(float, Path(report).read_text().split()))


def continuous_use() -> None:
    """The tools' own CPU time, while they follow a process that keeps one CPU busy."""
    work = [f".read {inputs.WORKLOADS}/orders.sql", "DROP TABLE orders"] * 300
    timed = "command time -f '%U %S' -o"
    with subprocess.Popen(["sqlite3", ":memory:", *work], stdout=subprocess.DEVNULL) as program:
        try:
            for rate, seconds in ((999, 30), (19, 120)):
                collect = f"{timed} collect.cpu collect -q -F {rate} -d {seconds} -p {program.pid}"
                folded = shell(f"{collect} | {timed} fold.cpu fold -q --every 60 | fold -q")
                facts, percent = header(folded), 1e11 / total(folded.splitlines())
                costs = ", ".join(f"{tool} {cpu_seconds(f'{tool}.cpu') * percent:.2f}%" for tool in ("collect", "fold"))
                print(
                    f"  -F {rate}: {facts['samples']:,} samples, {facts['whole'] / facts['samples']:.1%} whole, {costs}"
                )
        finally:
            program.kill()


def other_recordings() -> None:
    """Ours, with what they hold beyond native stacks."""
    stream = inputs.compile_stream()
    recordings = {
        "fold": stream,
        "fold --timeline": f"--timeline {stream}",
        "with embedded files": inputs.embedded_stream(),
        "Python": inputs.python_stream(),
        "Java": shutil.which("javac") and inputs.java_stream(),
    }
    for name, arguments in recordings.items():
        if arguments:
            facts = header(shell(f"fold -q {arguments}"))
            assert facts["whole"] > 0.9 * facts["samples"]
            describe(arguments.split()[-1], facts["samples"], f"samples, for {name}")
    race({name: arguments and f"fold {arguments}" for name, arguments in recordings.items()})


def large_debug_information() -> None:
    program = inputs.large_program()
    shell(f"collect -q -o large.rec ./{program} 20 2>/dev/null")
    assert "_[i]" in shell("fold -q large.rec")
    describe(program, header(shell("fold -q large.rec"))["samples"], "samples")
    race({"fold | render": "fold large.rec | render"}, rounds=3)


def busy_threads() -> None:
    """Root also measures an ordinary user, who may not raise collect's priority."""
    shell(f"cc -O2 -g -pthread {HERE}/busy_threads.c -o busy_threads")
    ordinary = {"an ordinary user": "setpriv --reuid 65534 --regid 65534 --clear-groups"} if os.geteuid() == 0 else {}
    for user, prefix in {"this user": "", **ordinary}.items():
        for threads in (20, 50, 100, 500):
            runs = [header(shell(f"{prefix} collect -q ./busy_threads {threads} | fold -q")) for _ in range(3)]
            lost = sum(run.get("lost", 0) for run in runs)
            percent = 100 * lost / (lost + sum(run["samples"] for run in runs))
            goal(f"percent of the samples that {user} loses with {threads} threads", percent, most=1)


def busy_machine() -> None:
    """The rivals and the program each have a session, which the scheduler may treat as a group."""
    shell(f"cc -O2 -g -pthread {HERE.parent.parent}/samples/programs/acts.c -o acts")
    Path("second.py").write_text("import time\nwhile time.process_time() < 1:\n    sum(range(20000))\n")

    def seconds(command: str) -> float:
        shell(f"setsid -w {command} >/dev/null <<<'first 1'")
        return float(Path("elapsed").read_text())

    spinner = ["sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spinner, start_new_session=True) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        for program in ("./acts", "/usr/bin/python3 second.py"):
            timed = f"/usr/bin/time -f %e -o elapsed {program}"
            ratios = [seconds(f"collect -q -o /dev/null {timed}") / seconds(timed) for _ in range(5)]
            print(f"  {program} takes {statistics.median(ratios):.2f} times as long under collect")
    finally:
        for rival in rivals:
            rival.kill()


def latency() -> None:
    """From the program's end until the graph is written."""
    delays = []
    for _ in range(5):
        program = f"sh -c 'g++ -O2 -g -c {inputs.WORKLOADS}/templates.cpp -o /dev/null; date +%s.%N >ended'"
        shell(f"collect -q {program} | fold -q | render -o latency.svg")
        delays.append(time.time() - float(Path("ended").read_text()))
    goal("seconds after a g++ compile", statistics.median(delays), most=1)


def growth() -> None:
    stream, text = inputs.compile_stream(), inputs.script_text()
    repeat = f"python3 {HERE}/repeat_stream.py {stream}"
    pairs = {
        "recording": (f"{repeat} 1 | fold", f"{repeat} 10 | fold"),
        "text": (f"cat {text} | fold", f"cat {f'{text} ' * 10}| fold"),
        "stacks": (f"render {inputs.many_stacks()}", f"render {inputs.tenfold_stacks()}"),
    }
    for name, (once, tenfold) in pairs.items():
        small, large = race({name: once, f"{name}, ten times as much": tenfold}, rounds=3).values()
        goal("growth of the time", large.median / small.median, most=11)
    runs = 10**10 // os.path.getsize(stream) + 1
    ours = header(shell(f"{repeat} {runs} | command time -f %M -o peak fold -q"))
    assert ours["samples"] == runs * header(shell(f"fold -q {stream}"))["samples"]
    goal("fold's peak memory in MB, for a 10 GB recording", int(Path("peak").read_text()) * 1024 / 1e6, most=300)
    shell(f"cat {f'{text} ' * 32}| command time -f %M -o peak fold -q >/dev/null")
    goal("fold's peak memory in MB, for 10 GB of text", int(Path("peak").read_text()) * 1024 / 1e6, most=300)


def heap() -> None:
    print(shell(str(HERE / "heap.sh")), end="")


def viewer() -> None:
    lines = shell(f"{HERE.parent}/browser/run bench.mjs").splitlines()
    print("\n".join(f"  {line.strip('# ')}" for line in lines if "goal" in line or "SKIP" in line))


def main() -> None:
    build, words = Path(sys.argv[1]).resolve(), sys.argv[2:]
    os.environ.update(PATH=f"{build}/bin:{os.environ['PATH']}", FLAMEPIPE_BUILD=str(build), LC_ALL="C")
    (build / "bench").mkdir(exist_ok=True)
    os.chdir(build / "bench")
    sys.stdout.reconfigure(line_buffering=True)
    processor = shell("sed -n 's/^model name\\s*: //p' /proc/cpuinfo | uniq").strip()
    print(f"{len(os.sched_getaffinity(0))} x {processor}, load {os.getloadavg()[0]:.1f}")
    jobs = (
        compile_recording,
        templates_recording,
        script_text,
        many_stacks,
        real_stacks,
        other_recordings,
        large_debug_information,
        busy_threads,
        busy_machine,
        overhead,
        continuous_use,
        latency,
        growth,
        heap,
        viewer,
    )
    for job in jobs:
        if not words or any(word in job.__name__ for word in words):
            print(job.__name__)
            job()


main()
