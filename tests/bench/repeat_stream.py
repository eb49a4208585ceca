"""Write a recording of collect's as if its program had run many times. Usage: RECORDING TIMES"""

import struct
import sys

SAMPLE, FIRST_OF_PERFS_OWN, ROUND = 9, 64, 68


def main() -> None:
    data = bytearray(open(sys.argv[1], "rb").read())
    times, kernels, at = [], [], 16
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind < FIRST_OF_PERFS_OWN or kind == ROUND:
            kernels.append((at, at + size))
        # A sample's time follows its id, address and thread; another record's is before its closing id.
        place = at + 32 if kind == SAMPLE else at + size - 16
        if kind < FIRST_OF_PERFS_OWN and (time := struct.unpack_from("<Q", data, place)[0]):
            times.append((place, time))
        at += size
    span = max(time for _, time in times) - min(time for _, time in times) + 1
    start, end, view = times[0][0], kernels[-1][1], memoryview(data)
    start = max(first for first, _ in kernels if first < start)
    sys.stdout.buffer.write(view[:start])
    for run in range(int(sys.argv[2])):
        for place, time in times:
            struct.pack_into("<Q", data, place, time + run * span)
        sys.stdout.buffer.write(view[start:end])
    sys.stdout.buffer.write(view[end:])


main()
