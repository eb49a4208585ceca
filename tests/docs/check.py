"""Checks that what the manual refers to exists. Prints each fault, and exits with 1 if there is one.

usage: check.py links|paths|flags|messages PAGE...
"""

import functools
import re
import subprocess
import sys

from pages import ROOT, Page

TOOLS = ("collect", "fold", "render")
# Flags that the manual names without their program: of the Spark job, and of other people's tools.
FOREIGN_FLAGS = {
    "--batch",
    "--fold",
    "--cpu-prof",
    "--no-turbo-inlining",
    "--perf-basic-prof",
    "--perf_basic-prof",
    "--alloc_objects",
    "--separate-threads",
    "--show-",
    "-C",
    "-b",
    "-f",
    "-g",
    "-s",
    "-w",
}


def links(page):
    for link in page.find(r"\]\(([^)\s]+)\)"):
        if re.match(r"[a-z]+:", link.text):
            continue
        name, _, anchor = link.text.partition("#")
        target = page.path.parent / name if name else page.path
        if not target.exists():
            yield link.place, f"there is no {name}"
        elif anchor and anchor not in Page(target).anchors():
            yield link.place, f"there is no heading for {link.text}"


@functools.cache
def make_targets():
    makefiles = [ROOT / "Makefile", *ROOT.glob("*/*.mk"), *ROOT.glob("tests/*/*.mk")]
    return {name for file in makefiles for name in re.findall(r"^([a-z-]+):", file.read_text(), re.MULTILINE)}


def paths(page):
    for code in page.code():
        for path in re.findall(
            r"(?<![\w/.-])(?:collect|fold|render|formats|samples|tests|docs|\.ci)/[\w./-]*", code.text
        ):
            is_pattern = re.search(r"\b[A-Z]{4,}(?![a-z]|\.md)", path)
            if not is_pattern and not (ROOT / path).exists():
                yield code.place, f"there is no {path}"
        for target in re.findall(r"(?:^|sudo |&& )make (?:-\S+ )*([a-z][a-z-]*)(?= |$)", code.text.partition(" #")[0]):
            if target not in make_targets():
                yield code.place, f"make has no target {target}"


@functools.cache
def help_of(tool):
    return subprocess.run([tool, "--help-all"], capture_output=True, text=True, check=True).stdout


@functools.cache
def flags_of(tool):
    """Maps each spelling of each flag to whether it takes a value."""
    rows = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)( \S)?", help_of(tool), re.MULTILINE)
    return {name: bool(value) for names, value in rows for name in names.split(", ")}


def flag_in(word):
    """None for other words, and for a compiler's -O2 or -fno-plt."""
    match = re.match(r"--[a-z][\w-]*|-[a-zA-Z]$", word)
    return match and match[0]


def command_faults(tool, words):
    words = iter(words)
    for word in words:
        flag = flag_in(word)
        if not flag:
            if tool == "collect":
                return  # the rest belongs to the program
        elif flag not in flags_of(tool):
            yield f"{tool} has no {flag}"
        elif flags_of(tool)[flag] and "=" not in word:
            value = next(words, "")
            if (
                flag in ("--to", "--from")
                and value.islower()
                and not re.search(rf" {re.escape(value)}\b", help_of(tool))
            ):
                yield f"{tool} has no {flag} {value}"


def flags(page):
    known = FOREIGN_FLAGS.union(*map(flags_of, TOOLS))
    for code in page.code():
        bare = re.sub(r"'[^']*'|\"[^\"]*\"|\$\([^)]*\)", "VALUE", code.text).partition(" #")[0]
        for command in re.split(r" \| |; | && ", bare):
            words = re.sub(r"^\s*(sudo )?(flamepipe |build/bin/)?", "", command).split() or [""]
            if words[0] in TOOLS:
                yield from ((code.place, fault) for fault in command_faults(words[0], words[1:]))
            elif (flag := flag_in(words[0])) and flag not in known:
                yield code.place, f"no tool has {flag}"


def messages(page):
    sources = (file.read_text() for folder in (*TOOLS, "formats") for file in (ROOT / folder).rglob("*.c"))
    code = re.sub(r"/\*.*?\*/|'\\?.'", "", "\n".join(sources), flags=re.DOTALL)
    literals = re.findall(r'"((?:[^"\\\n]|\\.)*)"', re.sub(r'"\s*\n\s*"', "", code))
    for heading in page.find(r"^### (.*)"):
        pattern = re.compile(".*".join(re.escape(part.strip()) for part in heading.text.split("…")))
        if not any(map(pattern.search, literals)):
            yield heading.place, f"no message says: {heading.text}"


def main(kind, *names):
    check = {check.__name__: check for check in (links, paths, flags, messages)}[kind]
    faults = [f"{place}: {fault}" for name in names for place, fault in check(Page(name))]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
