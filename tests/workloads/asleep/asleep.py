# SPDX-License-Identifier: GPL-2.0-only
# asleep.py DEPTH: says so when it is that many functions deep, and sleeps.
import sys, time
def step_0():
    print("asleep", flush=True)
    time.sleep(600)
depth = int(sys.argv[1])
exec("".join(f"def step_{i}(): step_{i - 1}()\n" for i in range(1, depth)))
globals()[f"step_{depth - 1}"]()
