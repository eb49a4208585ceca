"""Write a pipe-mode perf recording of a kind that this machine cannot record. Usage: KIND TINY > FILE

TINY is tests/data/recordings/tiny. The layouts follow <linux/perf_event.h>.
"""

import struct
import subprocess
import sys

kind, tiny = sys.argv[1:]
symbols = {line.split()[2]: int(line.split()[0], 16) for line in subprocess.getoutput(f"nm {tiny}").splitlines()}
IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH, REGS, STACK = (1 << n for n in range(14))
IDENTIFIER = 1 << 16
KERNEL, USER, USER_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
SAMPLE, MMAP, COMM, LOST, DEFERRED, ROUND, EVENT_UPDATE = 9, 1, 3, 2, 22, 68, 78
out = sys.stdout.buffer


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(type, body=b"", misc=2):
    body += b"\0" * (-len(body) % 8)
    out.write(struct.pack("<IHH", type, misc, 8 + len(body)) + body)


def text(name):
    return name.encode() + b"\0" * (8 - len(name) % 8)


def attr(config, sample_type, ids, read_format=0, branch_type=0, regs=0, flags=0, type=0):
    fields = struct.pack("<IIQQQQQ", type, 128, config, 1000, sample_type, read_format, flags) + words(0, 0, 0)
    record(64, (fields + words(branch_type, regs)).ljust(128, b"\0") + words(*ids))


def process(trailer=b""):
    record(COMM, struct.pack("<II", 7, 7) + text("my app") + trailer)
    record(MMAP, struct.pack("<II", 7, 7) + words(0x400000, 0x1000, 0) + text(tiny) + trailer)


def chain(*addresses):
    return words(len(addresses), *addresses)


THREAD = 7 << 32 | 7
heavy, light, run, start = (symbols[name] for name in ("heavy", "light", "run", "_start"))
out.write(b"PERFILE2" + words(16))

if kind == "every-field":
    attr(0, (1 << 24) - 1, [5], read_format=3, branch_type=1 << 17, regs=0b11)
    process()
    body = words(5, heavy, THREAD, 100, 0xADD, 5, 5, 1, 77) + words(900, 1, 1) + chain(USER, heavy, run + 5, start + 5)
    body += struct.pack("<I12s", 12, b"payload") + words(1, 0, 1, 2, 3) + words(0) + words(0) + words(*range(12))
    record(SAMPLE, body)
    record(200, b"a record of a later perf")
elif kind == "lbr":
    attr(0, IP | TID | CALLCHAIN | BRANCH, [], branch_type=1 << 11 | 1)
    process()
    record(SAMPLE, words(light, THREAD) + chain(USER, light) + words(2, run + 5, light, 0, start, run, 0))
elif kind == "leader":
    for config, id in ((0, 5), (1, 6)):
        attr(config, IDENTIFIER | IP | TID | READ, [id], read_format=8 | 4)
    process()
    for address, cycles, instructions in ((heavy, 100, 40), (light, 250, 45), (heavy, 300, 45)):
        record(SAMPLE, words(5, address, THREAD, 2, cycles, 5, instructions, 6))
elif kind == "module":
    attr(0, IP | TID | CALLCHAIN, [])
    process()
    base, module = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000
    record(MMAP, struct.pack("<ii", -1, 0) + words(base, 1 << 24, base) + text("[kernel.kallsyms]_text"), 1)
    record(MMAP, struct.pack("<ii", -1, 0) + words(module, 1 << 16, 0) + text("/lib/modules/0/xfs.ko"), 1)
    record(SAMPLE, words(module + 16, THREAD) + chain(KERNEL, module + 16, base + 300, USER, run, start + 5), 1)
elif kind == "late-mapping":
    attr(0, IP | TID | TIME, [], flags=1 << 18)
    record(SAMPLE, words(heavy, THREAD, 20))
    record(ROUND)
    process(words(THREAD, 10))
    record(SAMPLE, words(light, THREAD, 15))
    record(LOST, words(0, 3, THREAD, 16))
    record(ROUND)
    record(SAMPLE, words(heavy, THREAD, 2 * 10**9 + 15))
elif kind == "hybrid":
    for pmu, id, name in ((4, 5, "cpu_core/cycles/P"), (10, 6, "cpu_atom/cycles/P")):
        attr(pmu << 32, IDENTIFIER | IP | TID, [id])
        record(EVENT_UPDATE, words(2, id) + text(name))
    process()
    for id, address in ((6, light), (5, heavy), (5, heavy), (6, heavy)):
        record(SAMPLE, words(id, address, THREAD))
elif kind == "deferred":
    attr(0, IP | TID | TIME | CALLCHAIN, [], flags=1 << 18)
    process(words(THREAD, 1))
    kernel, other = 0xFFFFFFFF81000100, 8 << 32 | 7
    for thread, time, cookie in ((THREAD, 10, 0x400100), (other, 11, 98), (THREAD, 12, 0x400100)):
        record(SAMPLE, words(kernel, thread, time) + chain(KERNEL, kernel, USER_DEFERRED, cookie), 1)
    record(ROUND)
    record(ROUND)
    record(DEFERRED, words(98) + chain(light, run + 5, start + 5) + words(other, 13))
    record(DEFERRED, words(0x400100) + chain(heavy, run + 5, start + 5) + words(THREAD, 14))
    record(SAMPLE, words(kernel, THREAD, 15) + chain(KERNEL, kernel, USER_DEFERRED, 99), 1)
elif kind in ("off-cpu", "old-off-cpu"):
    attr(10, IP | TID | TIME | PERIOD | (RAW if kind == "off-cpu" else CALLCHAIN), [5], flags=1 << 18, type=1)
    record(EVENT_UPDATE, words(2, 5) + text("offcpu-time"))
    process(words(THREAD, 1))
    for time, address, waited in ((10, heavy, 700), ((2**32 - 1) << 32, light, 300)):
        stack = chain(USER, address, run + 5, start + 5)
        if kind == "off-cpu":
            raw = words(THREAD, waited) + stack + words(0) + b"\0" * 4
            record(SAMPLE, words(0xFFFFFFFF81000100, 0, time, 1) + struct.pack("<I", len(raw)) + raw, 1)
        else:
            record(SAMPLE, words(address, THREAD, time, waited) + stack)
