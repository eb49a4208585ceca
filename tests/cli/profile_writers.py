"""Write samples in each format that fold reads, from the formats' descriptions and with none of flamepipe's code.

A sample is a stack and a weight. A stack is a sequence of numbers from its root; function N is named fN or, in a format
that has only addresses, lies at offset 16 * N of a file that does not exist.

As a program: FORMAT small|deep|wide|heavy > FILE. All but the first are just past a limit.
"""

import base64
import json
import marshal
import struct
import sys
import zlib
from collections import Counter, defaultdict
from itertools import pairwise

BASE, SIZE, PROGRAM = 0x10000000, 0x10000000, "/absent/app"
CALL_GRAPHS = ("callgrind", "cprofile")
MAPS = f"{BASE:x}-{BASE + SIZE:x} r-xp 00000000 08:01 5 {PROGRAM}\n"


def functions(samples):
    return range(1 + max(max(stack) for stack, _ in samples))


def addresses(stack):
    """From the leaf. Its address is no return address, as in a real stack."""
    return [BASE + 16 * stack[-1] + 4] + [BASE + 16 * function + 8 for function in reversed(stack[:-1])]


def from_leaf(stack, template):
    return "".join(map(template.format, reversed(stack)))


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def varint(value):
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes(out) + bytes([value])


def message(*fields):
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def folded(samples):
    return "".join(f"{';'.join(map('f{}'.format, stack))} {weight}\n" for stack, weight in samples)


def perf_script(samples):
    return "".join(
        f"app     7  {second}.000000: {weight} cpu-clock:\n" + from_leaf(stack, "\t1000 f{}+0x4 (/app)\n") + "\n"
        for second, (stack, weight) in enumerate(samples, 1)
    )


def gdb(samples):
    return "".join(
        "".join(f"#{depth}  f{function} () at a.c:1\n" for depth, function in enumerate(reversed(stack))) * weight
        for stack, weight in samples
    )


def jstack(samples):
    return "".join(('"t" #1\n' + from_leaf(stack, "\tat A.f{}(A.java:1)\n") + "\n") * n for stack, n in samples)


def bpftrace(samples):
    return "".join("@[\n" + from_leaf(stack, "    f{}+4\n") + f"]: {weight}\n" for stack, weight in samples)


def bcc(samples):
    return "".join(from_leaf(stack, "    f{}\n") + f"    -    app (7)\n        {n}\n\n" for stack, n in samples)


def dtrace(samples):
    return "".join("\n" + from_leaf(stack, "      app`f{}+0x4\n") + f"        {n}\n" for stack, n in samples)


def gperftools(samples):
    """A sample is one microsecond."""
    stacks = b"".join(words(weight, len(stack), *addresses(stack)) for stack, weight in samples)
    return words(0, 3, 0, 1, 0) + stacks + words(0, 1, 0) + MAPS.encode()


def gperftools_heap(samples):
    def counts(blocks, size):
        return f"{blocks}: {size} [{blocks}: {size}] @"

    lines = "".join(f"{counts(1, n)} {' '.join(map(hex, addresses(stack)))}\n" for stack, n in samples)
    total = sum(weight for _, weight in samples) % 2**64
    return f"heap profile: {counts(len(samples), total)} heapprofile\n{lines}\nMAPPED_LIBRARIES:\n{MAPS}"


def pprof(samples):
    fields = [(1, message((1, 1), (2, 2))), (6, b""), (6, b"cpu-clock"), (6, b"nanoseconds")]
    for stack, weight in samples:
        fields.append((2, message((1, b"".join(varint(f + 1) for f in reversed(stack))), (2, varint(weight)))))
    for f in functions(samples):
        location = message((1, f + 1), (4, message((1, f + 1))))
        fields += [(4, location), (5, message((1, f + 1), (2, f + 3))), (6, b"f%d" % f)]
    return message(*fields)


def callgrind(samples):
    lines = ["events: Ir"]
    for stack, weight in samples:
        lines.append(f"fn=f{stack[0]}")
        lines += (f"cfn=f{callee}\ncalls=1 1\n1 {weight}\nfn=f{callee}" for callee in stack[1:])
        lines.append(f"1 {weight}")
    return "\n".join(lines) + "\n"


def speedscope_file(samples, /, **profile):
    frames = [{"name": f"f{function}"} for function in functions(samples)]
    return json.dumps({"shared": {"frames": frames}, "profiles": [{"name": "app", "unit": "nanoseconds", **profile}]})


def speedscope(samples):
    stacks, weights = zip(*samples, strict=True)
    return speedscope_file(samples, type="sampled", samples=stacks, weights=weights)


def speedscope_evented(samples):
    events, now = [], 0
    for stack, weight in samples:
        events += ({"type": "O", "frame": function, "at": now} for function in stack)
        now += weight
        events += ({"type": "C", "frame": function, "at": now} for function in reversed(stack))
    return speedscope_file(samples, type="evented", events=events)


def cpuprofile(samples):
    """Weights are microseconds, until the next sample; so one more sample ends the last."""
    nodes, leaves = ['{"id":1,"callFrame":{"functionName":"(root)"}}'], []
    for stack, _ in samples:
        parent = 1
        for function in stack:
            nodes.append(f'{{"id":{len(nodes) + 1},"parent":{parent},"callFrame":{{"functionName":"f{function}"}}}}')
            parent = len(nodes)
        leaves.append(parent)
    deltas = [0] + [weight for _, weight in samples]
    times = f'"startTime":0,"endTime":{sum(deltas)},"timeDeltas":{deltas}'
    return f'{{"nodes":[{",".join(nodes)}],"samples":{[*leaves, leaves[-1]]},{times}}}'


def xctrace(samples):
    frame = '<frame name="f{}"/>'
    rows = "".join(
        f"<row><sample-time>{time}</sample-time><weight>{n}</weight><backtrace>{from_leaf(s, frame)}</backtrace></row>"
        for time, (s, n) in enumerate(samples)
    )
    return f'<trace-query-result><node><schema name="time-profile"/>{rows}</node></trace-query-result>'


def svg_around(payload):
    packed = base64.b64encode(zlib.compress(payload, 1)).decode()
    return f'<svg><metadata id="flamepipe-profile">{packed}</metadata></svg>'


def svg(samples):
    """The payload of docs/reference/formats.md, with a path of its own for each sample."""
    names = [b"f%d" % function for function in functions(samples)]
    parts = [bytes([1, 0, 0, 1, 0, 0]), varint(len(names)), *(bytes([len(name)]) + name for name in names), varint(0)]
    parts.append(varint(sum(len(stack) for stack, _ in samples)))
    rise = 0
    for stack, weight in samples:
        for depth, function in enumerate(stack, 1):
            weighs = depth == len(stack)
            parts.append(varint((function + 2) << 2 | weighs << 1 | (rise > 0)))
            if rise or weighs:
                parts.append(varint(rise) * (rise > 0) + varint(weight) * weighs)
            rise = depth * weighs
    return svg_around(b"".join(parts))


def perf(samples):
    """A pipe-mode recording of cpu-clock with call chains, after <linux/perf_event.h>."""

    def record(kind, body):
        body += bytes(-len(body) % 8)
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    thread, user_context, ip_tid_callchain_period = 7 << 32 | 7, 2**64 - 512, 0x123
    records = [
        record(64, struct.pack("<IIQQQ", 1, 128, 0, 1000, ip_tid_callchain_period).ljust(128, b"\0")),
        record(3, words(thread) + b"app\0"),
        record(1, words(thread, BASE, SIZE, 0) + PROGRAM.encode() + b"\0"),
    ]
    for stack, weight in samples:
        chain = addresses(stack)
        records.append(record(9, words(chain[0], thread, weight, len(chain) + 1, user_context, *chain)))
    return b"PERFILE2" + words(16) + b"".join(records)


def call_tree(samples):
    """Each path with its weight, its callees' included. A caller comes before its callees, and the root is ()."""
    totals = Counter()
    for stack, weight in samples:
        for depth in range(len(stack) + 1):
            totals[tuple(stack[:depth])] += weight
    return sorted(totals.items())


def massif(samples):
    """The tree has the allocating functions first. What starts at a node gets a child named as valgrind's roots are."""
    tree = call_tree([([*reversed(stack), -1], weight) for stack, weight in samples])
    children = Counter(path[:-1] for path, _ in tree if path)
    head = "desc: (none)\ncmd: app\ntime_unit: i\n#-----------\nsnapshot=0\n#-----------\ntime=0\n"
    lines = [f"{head}mem_heap_B={tree[0][1]}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak"]
    for path, size in tree:
        place = (
            "(heap allocation functions)" if not path else f"0x1: {'main' if path[-1] < 0 else f'f{path[-1]}'} (a.c:1)"
        )
        lines.append(f"{' ' * len(path)}n{children[path]}: {size} {place}")
    return "\n".join(lines) + "\n"


def macos_sample(samples):
    lines = ["Analysis of sampling app (pid 7) every 1 millisecond", "Call graph:"]
    for path, count in call_tree(samples):
        lines.append(
            f"    {'  ' * len(path)}{count} " + (f"f{path[-1]}  (in app) + 4  [0x1000]" if path else "Thread_7")
        )
    return "\n".join(lines) + "\n\nTotal number in stack:\n"


def flamegraph_svg(samples):
    """As inferno draws it, with exact edges."""
    tree, boxes, next_left = call_tree(samples), [], {(): 0}
    for path, count in tree:
        next_left[path] = left = next_left[path[:-1]]
        if path:
            next_left[path[:-1]] += count
        name, share = (f"f{path[-1]}", f"{100 * count / tree[0][1]:.2f}") if path else ("all", "100")
        title = f"{name} ({count:,} samples, {share}%)"
        rect = f'<rect x="0%" y="{16 * len(path)}" width="0%" fg:x="{left}" fg:w="{count}"/>'
        boxes.append(f"<g><title>{title}</title>{rect}</g>")
    return f'<svg xmlns:fg="urn:fg">{"".join(boxes)}</svg>'


def go_text(samples):
    frame = "#\t0x1000\tmain.f{}+0x4\t/a.go:1\n"
    stacks = "".join(f"{n} @{' 0x1001' * len(stack)}\n{from_leaf(stack, frame)}\n" for stack, n in samples)
    return f"goroutine profile: total {sum(weight for _, weight in samples) % 2**64}\n{stacks}"


def goroutines(samples):
    stacks = (from_leaf(stack, "main.f{}()\n\t/a.go:1 +0x4\n") for stack, n in samples for _ in range(n))
    return "".join(f"goroutine {number} [running]:\n{stack}\n" for number, stack in enumerate(stacks, 1))


def jemalloc(samples):
    lines = "".join(f"@ {' '.join(map(hex, addresses(stack)))}\n  t*: 1: {n} [0: 0]\n" for stack, n in samples)
    total = sum(weight for _, weight in samples) % 2**64
    return f"heap_v2/0\n  t*: {len(samples)}: {total} [0: 0]\n{lines}\nMAPPED_LIBRARIES:\n{MAPS}"


def heaptrack(samples):
    lines = ["v 10400 2", "X app"]
    lines += (f"s f{function}\ni 1000 0 {function + 1:x}" for function in functions(samples))
    traces = 0
    for block, (stack, size) in enumerate(samples):
        lines += (f"t {function + 1:x} {traces + depth if depth else 0:x}" for depth, function in enumerate(stack))
        traces += len(stack)
        lines.append(f"a {size:x} {traces:x}\n+ {block:x}")
    return "\n".join(lines) + "\n# ips: 1\n"


def cprofile(samples):
    """Weights are nanoseconds."""
    own, total, callers = Counter(), Counter(), defaultdict(Counter)
    for stack, weight in samples:
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
        for caller, callee in pairwise(stack):
            callers[callee][caller] += weight
    key = [("a.py", 1, f"f{function}") for function in functions(samples)]
    edges = {f: {key[caller]: (1, 1, 0.0, time / 1e9) for caller, time in callers[f].items()} for f in total}
    calls = {f: len(edges[f]) + any(stack[0] == f for stack, _ in samples) for f in total}
    return marshal.dumps({key[f]: (calls[f], calls[f], own[f] / 1e9, total[f] / 1e9, edges[f]) for f in total})


def firefox(samples):
    frames, prefixes, leaves = [], [], []
    for stack, _ in samples:
        prefixes += [None, *range(len(frames), len(frames) + len(stack) - 1)]
        frames += stack
        leaves.append(len(frames) - 1)
    numbers = list(functions(samples))
    thread = {
        "name": "app",
        "stringArray": [f"f{function}" for function in numbers],
        "funcTable": {"name": numbers},
        "frameTable": {"func": numbers},
        "stackTable": {"frame": frames, "prefix": prefixes},
        "samples": {"stack": leaves, "weight": [weight for _, weight in samples]},
    }
    return json.dumps({"meta": {"preprocessedProfileVersion": 49}, "threads": [thread]})


def trace_events(samples):
    """Weights are microseconds."""
    events, now = [], 0
    for stack, weight in samples:
        events += (f'{{"ph":"B","name":"f{function}","ts":{now}}}' for function in stack)
        now += weight
        events += [f'{{"ph":"E","ts":{now}}}'] * len(stack)
    return f'{{"traceEvents":[{",".join(events)}]}}'


def jfr(samples):
    """One chunk of allocation samples. Stacks and methods stand in the events, where the JDK has them in pools."""
    fields_of_type = {
        "long": [],
        "java.lang.String": [],
        "Method": [("name", 3, 0)],
        "Frame": [("method", 4, 0)],
        "StackTrace": [("frames", 5, 1)],
        "jdk.ObjectAllocationSample": [("stackTrace", 6, 0), ("weight", 2, 0)],
    }
    texts = {}

    def listed(items):
        return varint(len(items)) + b"".join(items)

    def string(text):
        return b"\3" + varint(len(text)) + text.encode()

    def element(kind, children, attributes):
        def index(text):
            return varint(texts.setdefault(str(text), len(texts)))

        return index(kind) + listed([index(key) + index(value) for key, value in attributes.items()]) + listed(children)

    def event(kind, body):
        """The size counts its own four bytes."""
        size = len(body) + 5
        return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21, kind]) + body

    types = [
        element("class", [element("field", [], {"name": n, "class": c, "dimension": d}) for n, c, d in fields], keys)
        for number, (name, fields) in enumerate(fields_of_type.items(), 2)
        for keys in [{"name": name, "id": number}]
    ]
    root = element("root", [element("metadata", types, {})], {})
    metadata, pools = event(0, bytes(3) + listed([string(text) for text in texts]) + root), event(1, bytes(5))
    events = b"".join(event(7, listed([string(f"f{f}") for f in reversed(stack)]) + varint(n)) for stack, n in samples)
    body = metadata + pools + events
    return b"FLR\0" + struct.pack(">HH7QI", 2, 1, 68 + len(body), 68 + len(metadata), 68, 0, 0, 0, 10**9, 1) + body


WRITERS = {
    writer.__name__.replace("_", "-"): writer
    for writer in (folded, perf_script, gdb, jstack, bpftrace, bcc, dtrace, gperftools, gperftools_heap, pprof)
    + (callgrind, speedscope, speedscope_evented, cpuprofile, xctrace, svg, perf, massif, macos_sample, flamegraph_svg)
    + (go_text, goroutines, jemalloc, heaptrack, cprofile, firefox, trace_events, jfr)
}


def write(name, samples):
    written = WRITERS[name](samples)
    return written.encode() if isinstance(written, str) else written


def example(name, kind):
    if kind == "small":
        return write(name, [([0, 1], 1), ([0, 2], 2)])
    if kind == "heavy":
        return write(name, [([function], 2**63 - 1) for function in range(3)])
    if kind == "wide":
        return write(name, [(range(first, first + 1000), 1) for first in range(0, 4_001_000, 1000)])
    # The first sample is for detection. A call graph cannot show the depth of a recursion.
    return write(name, [([0, 1], 1), (range(1_000_001) if name in CALL_GRAPHS else [0] * 1_000_001, 1)])


if __name__ == "__main__":
    sys.stdout.buffer.write(example(*sys.argv[1:]))
