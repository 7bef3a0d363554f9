# SPDX-License-Identifier: GPL-2.0-only
"""calls.py THREADS: measures the speed of calls on request, while the other threads are idle.

For each line of input it makes calls for that many seconds, in batches of some microseconds. For each
tenth of a second it prints the time that batches were held up, as a percentage of the rest.
"""
import sys
import threading
import time


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def held_up():
    clock, times = time.perf_counter_ns, []
    last = start = clock()
    while last < start + 1e8:
        fib(9)
        now = clock()
        times.append(now - last)
        last = now
    lost = 0
    # The machine's own speed drifts, so each stretch is compared with its own median.
    for first in range(0, len(times), 200):
        stretch = sorted(times[first:first + 200])
        usual = stretch[len(stretch) // 2]
        lost += sum(each - usual for each in stretch if each > 2 * usual)
    return 100 * lost / (last - start - lost)


for _ in range(int(sys.argv[1]) - 1):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for line in sys.stdin:
    print(*[held_up() for _ in range(round(10 * float(line)))], flush=True)
