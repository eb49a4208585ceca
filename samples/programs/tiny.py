"""A chain of tiny functions, each of which has one caller: main, a1 to a4, and b1 to b4. b2 calls b3 through C.

The argument is how many rounds to run."""

import sys


def a4(x: int) -> int:
    return x + 1


def a3(x: int) -> int:
    return a4(x) + 1


def a2(x: int) -> int:
    return a3(x) + 1


def a1(x: int) -> int:
    return a2(x) + 1


def b4(x: int) -> int:
    return x - 1


def b3(x: int) -> int:
    return b4(x) - 1


def b2(x: int) -> int:
    return sum(map(b3, (x,)))


def b1(x: int) -> int:
    return b2(x) - 1


def main(rounds: int) -> None:
    for x in range(rounds):
        a1(x)
        b1(x)


if __name__ == "__main__":
    main(int(sys.argv[1]))
