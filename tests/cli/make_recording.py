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
KERNEL, USER = 2**64 - 128, 2**64 - 512
SAMPLE, MMAP, COMM, LOST, ROUND = 9, 1, 3, 2, 68
out = sys.stdout.buffer


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(type, body=b"", misc=2):
    body += b"\0" * (-len(body) % 8)
    out.write(struct.pack("<IHH", type, misc, 8 + len(body)) + body)


def text(name):
    return name.encode() + b"\0" * (8 - len(name) % 8)


def attr(config, sample_type, ids, read_format=0, branch_type=0, regs=0, flags=0):
    fields = struct.pack("<IIQQQQQ", 0, 128, config, 1000, sample_type, read_format, flags) + words(0, 0, 0)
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
