"""Writes a recording of two threads whose scheduling is known. Times are milliseconds.

timed   runs 0-10, 15-20, 23-40 and 50-87. It is preempted at 10, and woken at 20 and 41: delays of 5, 3 and 9.
summed  runs 0-5, 12-14, 20-28 and 40-50. No waking is recorded. The kernel's sums say 8 for its first two delays, and 2
        for the last.
"""

import struct
import sys

IDENTIFIER, TID, TIME, PERIOD = 1 << 16, 1 << 1, 1 << 2, 1 << 8
IN, BLOCKED, PREEMPTED = 0, 1 << 13, 3 << 13


def nanoseconds(time):
    return 10**9 + time * 10**6


def record(kind, misc, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def trailer(tid, time):
    return struct.pack("<IIQQ", 7, tid, nanoseconds(time), 1)


def fact(kind, time, **keys):
    payload = b"".join(f"{key}={value}\0".encode() for key, value in keys.items())
    return record(80, 0, b"flamepip" + struct.pack("<HHIQ", 1, kind, len(payload), nanoseconds(time)) + payload)


attr = struct.pack("<IIQQQQQ", 1, 64, 0, 1, IDENTIFIER | TID | TIME | PERIOD, 0, 1 << 18).ljust(64, b"\0")
out = [b"PERFILE2" + struct.pack("<Q", 16), record(64, 0, attr + struct.pack("<Q", 1))]
for tid, name in (7, b"timed"), (8, b"summed"):
    out.append(record(3, 0, struct.pack("<II8s", 7, tid, name) + trailer(tid, 0)))
out += [record(9, 2, struct.pack("<QIIQQ", 1, 7, 7, nanoseconds(time), 1)) for time in (0, 25, 87)]
switches = {
    7: [(0, IN), (10, PREEMPTED), (15, IN), (20, BLOCKED), (23, IN), (40, BLOCKED), (50, IN)],
    8: [(0, IN), (5, BLOCKED), (12, IN), (14, BLOCKED), (20, IN), (28, BLOCKED), (40, IN), (50, BLOCKED)],
}
out += [record(14, misc, trailer(tid, time)) for tid, changes in switches.items() for time, misc in changes]
out += [fact(11, time, tid=7) for time in (20, 41)]
out.append(fact(12, 30, pid=7, tid=8, run_ns=15 * 10**6, queued_ns=8 * 10**6, arrivals=2))
out.append(fact(12, 55, pid=7, tid=8, run_ns=10 * 10**6, queued_ns=2 * 10**6, arrivals=1))
sys.stdout.buffer.write(b"".join(out))
