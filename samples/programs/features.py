"""Spends a fifth of a second each in a thread, a child process, a generator, an asyncio task, and a callback from C."""

import asyncio
import ctypes
import multiprocessing
import threading
from collections.abc import Iterator

from split import spin

SHARE = 0.2


def in_thread() -> None:
    spin(SHARE)


def in_child() -> None:
    spin(SHARE)


def in_generator() -> Iterator[int]:
    for number in range(4):
        spin(SHARE / 4)
        yield number


async def in_task() -> None:
    await asyncio.sleep(0)
    spin(SHARE)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def in_callback(_left: int, _right: int) -> int:
    spin(SHARE)
    return 0


def main() -> None:
    for worker in (threading.Thread(target=in_thread), multiprocessing.Process(target=in_child)):
        worker.start()
        worker.join()
    sum(in_generator())
    asyncio.run(in_task())
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, in_callback)


if __name__ == "__main__":
    main()
