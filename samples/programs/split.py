"""Spends 60%, 30% and 10% of its CPU time in three functions. The argument is how many seconds to use."""

import sys
import time


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass


def sixty(unit: float) -> None:
    spin(6 * unit)


def thirty(unit: float) -> None:
    spin(3 * unit)


def ten(unit: float) -> None:
    spin(unit)


def main(seconds: float) -> None:
    for _ in range(5):
        sixty(seconds / 50)
        thirty(seconds / 50)
        ten(seconds / 50)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 1)
