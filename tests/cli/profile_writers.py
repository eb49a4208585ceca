"""Write samples in each format that fold reads, from the formats' descriptions and with none of flamepipe's code.

A sample is a stack and a weight. A stack is a sequence of numbers from its root; function N is named fN or, in a format
that has only addresses, lies at offset 16 * N of a file that does not exist.

As a program: FORMAT small|deep|wide|heavy > FILE. All but the first are just past a limit.
"""

import base64
import json
import struct
import sys
import zlib

BASE, SIZE, PROGRAM = 0x10000000, 0x10000000, "/absent/app"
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


WRITERS = {
    writer.__name__.replace("_", "-"): writer
    for writer in (folded, perf_script, gdb, jstack, bpftrace, bcc, dtrace, gperftools, gperftools_heap, pprof)
    + (callgrind, speedscope, speedscope_evented, cpuprofile, xctrace, svg, perf)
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
    return write(name, [([0, 1], 1), (range(1_000_001) if name == "callgrind" else [0] * 1_000_001, 1)])


if __name__ == "__main__":
    sys.stdout.buffer.write(example(*sys.argv[1:]))
