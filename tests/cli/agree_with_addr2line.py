"""Compare the frames of `fold --lines --instructions` with what addr2line says. Usage: PROGRAM FOLDED"""

import os
import re
import subprocess
import sys

program, folded = sys.argv[1:]
FRAME = re.compile(rf".*?(?: \((?P<file>[^()]*):(?P<line>\d+)\))? @{program}\+0x(?P<offset>\w+)(?P<inlined>_\[i\])?")


def position(file, line):
    return (os.path.basename(file), int(line)) if file and line.isdigit() and int(line) else None


ours = {}
for stack in open(folded):
    for match in filter(None, map(FRAME.fullmatch, stack.rsplit(" ", 1)[0].split(";"))):
        if not match["inlined"]:
            ours[int(match["offset"], 16)] = positions = []
        positions.insert(0, position(match["file"], match["line"]))

# The program is position-independent and linked by GNU ld, so an offset is an address.
answer = subprocess.check_output(["addr2line", "-a", "-i", "-e", program, *map(hex, ours)], text=True)
theirs = {}
for line in answer.splitlines():
    if line.startswith("0x"):
        theirs[int(line, 16)] = positions = []
    else:
        positions.append(position(*line.split(" (")[0].rsplit(":", 1)))

wrong = [offset for offset in ours if ours[offset] != theirs[offset]]
for offset in wrong[:5]:
    print(hex(offset), ours[offset], theirs[offset])
assert len(ours) > 50 and max(map(len, ours.values())) > 4, "too little was sampled to compare"
assert not wrong, f"{len(wrong)} of {len(ours)} addresses differ"
