# SPDX-License-Identifier: GPL-2.0-only
"""matrices.py SECONDS: spends them in numpy, three parts multiplying to one part sorting."""
import sys
import time

import numpy

matrix = numpy.random.default_rng(1).random((200, 200))


def work(seconds):
    end = time.thread_time() + seconds * 0.75
    while time.thread_time() < end:
        matrix @ matrix  # MULTIPLY
    end = time.thread_time() + seconds * 0.25
    while time.thread_time() < end:
        matrix.copy().sort()  # SORT


work(float(sys.argv[1]))
