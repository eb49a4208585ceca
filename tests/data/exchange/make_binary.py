#!/usr/bin/env python3
"""Writes the binary fixtures of this folder, from the formats' descriptions and with none of flamepipe's code."""

import marshal
import struct
from pathlib import Path

HERE = Path(__file__).parent
MAPS = b"""\
00010000-00011000 r-xp 00002000 08:01 6 /absent/libz.so.1
08048000-08049000 r-xp 00001000 08:01 5 /absent/app
"""


def gperftools(order: str, word: str) -> bytes:
    """The second stack lists its leaf twice, as old releases do."""
    stacks = [3, 2, 0x8048100, 0x8048201, 1, 3, 0x10010, 0x10010, 0x8048201, 2, 2, 0x8048100, 0x8048201]
    words = [0, 3, 0, 10000, 0, *stacks, 0, 1, 0]
    return struct.pack(f"{order}{len(words)}{word}", *words) + MAPS


def varint(value: int) -> bytes:
    out = b""
    while value > 127:
        out += bytes([value & 127 | 128])
        value >>= 7
    return out + bytes([value])


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def pprof() -> bytes:
    """Has packed and unpacked lists, sparse ids, inlining, a mangled name, and an address without a name."""
    strings = [b"", b"wall", b"milliseconds", b"space", b"bytes", b"/absent/app", b"main", b"_ZN3app3mixEi", b"app.cc"]
    inlined, caller = message((1, 9), (2, 4)), message((1, 7), (2, 20))
    return message(
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        (14, 1),
        (2, message((1, bytes([50])), (2, bytes([5, 64])))),
        (2, message((1, 60), (1, 50), (2, 2), (2, 0))),
        (2, message((2, bytes([1, 8])))),
        (3, message((1, 3), (2, 0x400000), (3, 0x500000), (4, 0x1000), (5, 5))),
        (4, message((1, 50), (2, 3), (3, 0x400010), (4, inlined), (4, caller))),
        (4, message((1, 60), (2, 3), (3, 0x400020))),
        (5, message((1, 7), (2, 6), (4, 8))),
        (5, message((1, 9), (3, 7), (4, 8))),
        *((6, text) for text in strings),
    )


def pstats():
    module, heavy, light = ("shop.py", 1, "<module>"), ("shop.py", 8, "heavy"), ("shop.py", 13, "light")
    leaf, builtin = ("shop.py", 4, "leaf"), ("~", 0, "<built-in method builtins.sum>")
    return marshal.dumps(
        {
            module: (1, 1, 0.5, 9.0, {}),
            heavy: (1, 1, 0.25, 6.25, {module: (1, 1, 0.25, 6.25)}),
            light: (1, 1, 0.25, 2.25, {module: (1, 1, 0.25, 2.25)}),
            leaf: (40, 40, 4.0, 8.0, {heavy: (30, 30, 3.0, 6.0), light: (10, 10, 1.0, 2.0)}),
            builtin: (40, 40, 4.0, 4.0, {leaf: (40, 40, 4.0, 4.0)}),
        }
    )


(HERE / "calls.pstats").write_bytes(pstats())
(HERE / "cpu64.prof").write_bytes(gperftools("<", "Q"))
(HERE / "cpu32.prof").write_bytes(gperftools("<", "I"))
(HERE / "cpu32-big-endian.prof").write_bytes(gperftools(">", "I"))
(HERE / "two-types.pb").write_bytes(pprof())
