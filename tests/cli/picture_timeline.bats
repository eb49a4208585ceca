#!/usr/bin/env bats
# The timeline in a still picture.
load helpers
load pictures

# For one second `early` is sampled in `first`, then nothing is, and for the third and fourth `late` is in `second`.
setup() {
    common_setup
    awk 'BEGIN {
        for (ms = 0; ms <= 4000; ms += 10) {
            if (ms > 1000 && ms <= 2000) continue
            printf "%s 100/%d %.6f: 10000000 cpu-clock:\n\t1 %s (prog)\n\n",
                ms <= 1000 ? "early" : "late", ms <= 1000 ? 100 : 101, 50 + ms / 1000, ms <= 1000 ? "first" : "second"
        }
    }' | fold -q --header --timeline >timed.folded
}

# runs SVG: "LEFT RIGHT" in pixels of each wide bar in the colour of running, from the top down.
runs() {
    python3 - "$1" <<'PYTHON'
import re, sys
from xml.dom import minidom
for path in minidom.parse(sys.argv[1]).getElementsByTagName("path"):
    if re.search(r"rgb\(94\.1\d*%, ?57\.2\d*%, ?18\.4\d*%\)", path.toxml()):
        boxes = re.findall(r"M (\S+) (\S+) L (\S+)", path.getAttribute("d"))
        for left, _, right in sorted(boxes, key=lambda box: float(box[1])):
            if float(right) - float(left) > 5:
                print(round(float(left), -1), round(float(right), -1))
PYTHON
}

@test "each thread has a lane, filled where it ran, above the graph of the whole" {
    render --width 1164 timed.folded >out.svg
    [[ $(texts out.svg | xargs) == "Flame Graph"*"0.0 s 0.5 s"*"3.5 s early 100 late 101"* ]]
    [[ $(runs out.svg | xargs) == "150.0 400.0 650.0 1150.0" ]]
    [[ $(frame out.svg first tooltip) == "first (1.01 s, 33.55%)" ]]
    render timed.folded -o out.png
    render timed.folded -o out.pdf
    grep -v '^# flamepipe-at' timed.folded | render >plain.svg
    [[ $(texts plain.svg) != *"early 100"* ]]
}

@test "a flame chart of a timeline has the busiest thread at its true times, and says so" {
    render --flamechart --width 1020 timed.folded >out.svg
    [[ $(frames out.svg | cut -d ' ' -f 1,3,5 | xargs) == "10 1000 all 510 500 late 510 500 second" ]]
    [[ $(texts out.svg) == *"busiest thread, late 101; --thread picks another"* ]]
    render -q --flamechart --thread early timed.folded >out.svg
    [[ $(frame out.svg first tooltip) == "first (1.01 s, 100.00%)" ]]
}

@test "a flame chart without times has an axis of its amounts" {
    printf '%s\n' 'a 300' 'b 500' 'a 200' | render --flamechart >out.svg
    [[ $(texts out.svg | xargs) == *"0 samples 100 samples 200 samples"* ]]
}
