# SPDX-License-Identifier: GPL-2.0-only
# deadlock.py [IDLE]: two threads take two locks in opposite orders, beside so many that only sleep.
import sys
import threading

accounts, journal = threading.Lock(), threading.Lock()
both = threading.Barrier(3)


def transfer():
    with accounts:
        both.wait()
        with journal:  # TRANSFER
            pass


def audit():
    with journal:
        both.wait()
        with accounts:  # AUDIT
            pass


def idle():
    threading.Event().wait()


for work in [idle] * int((sys.argv + ["0"])[1]) + [transfer, audit]:
    threading.Thread(target=work).start()
both.wait()
print("ready", flush=True)
