"""Writes a small Go function table over the code of tests/data/recordings/tiny. A real one is too large to fuzz."""

import struct
import sys

TEXT = 0  # stands for the start of .text
names = b"main.heavy\0runtime.systemstack\0".ljust(32, b"\0")
frame_sizes = bytes([0, 2, 4, 32, 60, 0]).ljust(8, b"\0")
starts = struct.pack("<6I", 0, 24, 64, 44, 128, 0)
functions = struct.pack("<5I", 0, 0, 0, 0, 1) + struct.pack("<5I", 64, 11, 0, 0, 1)
header = struct.pack("<IHBB8Q", 0xFFFFFFF1, 0, 1, 8, 2, 0, TEXT, 72, 0, 0, 104, 112)
sys.stdout.buffer.write(header + names + frame_sizes + starts + functions)
