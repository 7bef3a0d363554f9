# SPDX-License-Identifier: GPL-2.0-only
import sys
import time

import numba


@numba.njit
def inner(n: int) -> int:
    total = 0
    for i in range(n):
        total = (total * 31 + i) % 1000003
    return total


def middle() -> int:
    return inner(2000000) + 1


def outer(seconds: float) -> None:
    end = time.process_time() + seconds
    while time.process_time() < end:
        middle()


if __name__ == "__main__":
    middle()
    outer(float(sys.argv[1]))
    print("done")
