# SPDX-License-Identifier: GPL-2.0-only
"""cases.py SECONDS CASE...: runs each case for about that much CPU time. A comment marks a line."""
import os
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[1])


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000): pass  # LOOP


class Cart:
    def __init__(self, seconds):
        spin(seconds)

    def total(self, seconds):
        spin(seconds * 0.75)  # HEAVY
        spin(seconds * 0.25)  # LIGHT


def shares():
    for _ in range(200):
        Cart(0)
    for _ in range(10):
        Cart(SECONDS / 40).total(SECONDS / 10)


def prix_à_計算():
    spin(SECONDS)


def source():
    for _ in range(10):
        yield spin(SECONDS / 10)


def relay():
    yield from source()


def generators():
    list(relay())


async def handler():
    await asyncio.sleep(0)
    spin(SECONDS / 2)


async def serve():
    await handler()


async def both():
    await asyncio.gather(serve(), serve())


def coroutines():
    global asyncio
    import asyncio
    asyncio.run(both())


def first_worker():
    spin(SECONDS)


def second_worker():
    data = bytes(1 << 20)
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        zlib.adler32(data)  # RELEASED


def threads():
    workers = [threading.Thread(target=work) for work in (first_worker, second_worker)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def sort_key(_):
    return spin(SECONDS / 10) or 0


def through_c():
    sorted(range(10), key=sort_key)


def called_back(_):
    spin(0.002)


def callbacks():
    """A thread that C has started has a state only while it is in a callback."""
    import ctypes
    callback = ctypes.CFUNCTYPE(None, ctypes.c_int)(called_back)
    ctypes.CDLL("./calls-back.so").call_back_from_a_thread(callback, int(SECONDS / 0.004))


def subinterpreter():
    from concurrent import interpreters
    other = interpreters.create()
    for _ in range(4):
        spin(SECONDS / 8)
        other.exec(f"""if True:
            import time
            def elsewhere(end):
                while time.thread_time() < end:
                    for _ in range(2000): pass
            elsewhere(time.thread_time() + {SECONDS / 4})""")
    other.close()


def descend(depth):
    return descend(depth - 1) if depth else spin(SECONDS)


def deep():
    sys.setrecursionlimit(5000)
    descend(1000)


def too_deep():
    sys.setrecursionlimit(5000)
    descend(1500)


def in_child():
    spin(SECONDS)


def forks():
    if not os.fork():
        in_child()
        os._exit(0)
    os.wait()


def execs():
    spin(SECONDS)
    os.execv(sys.executable, [sys.executable, __file__, str(SECONDS), "generators"])


def even(): spin(0.002)
def odd(): spin(0.002)


def reuse():
    """Each function is freed before the next is made, so that they share their addresses."""
    for i in range(int(SECONDS / 0.002)):
        kind, names = ("even", "odd")[i % 2], {"even": even, "odd": odd}
        exec(f"def calls_{kind:_<4}{i % 7}(): {kind}()\ncalls_{kind:_<4}{i % 7}()", names)
        names.clear()


def reuse_wide():
    for i in range(int(SECONDS / 0.002)):
        name, names = ("偶数", "奇数")[i % 2], {"work": (even, odd)[i % 2]}
        exec(f"def {name}(): work()\n{name}()", names)
        names.clear()


def reuse_lines():
    for i in range(int(SECONDS / 0.002)):
        names = {"work": (even, odd)[i % 2]}
        exec("def generated():" + "\n" * (3 + i % 2) + " work()\ngenerated()", names)
        names.clear()


def scribbles():
    """Writes junk over the links and the code of its caller, which never runs again."""
    import ctypes, random
    words = (ctypes.c_uint64 * 12).from_address(id(sys._getframe(1)))
    if sys.version_info >= (3, 11):
        words = (ctypes.c_uint64 * 9).from_address(words[3])
    generator = random.Random(1)
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        junk = (0, 1 << 63, ctypes.addressof(words), id(words), id(spin), generator.getrandbits(47))
        words[generator.randrange(2 if sys.version_info < (3, 11) else 0, 8)] = generator.choice(junk)
    print("done", flush=True)
    os._exit(0)


def forever():
    print("ready", flush=True)
    while True:
        shares()


def wait_for_recorder(fifos):
    """See shell/lib/in-step.sh. It may not have expected an interpreter."""
    with open(fifos + ".control", "wb", 0) as control, open(fifos + ".ack", "rb", 0) as acks:
        for _ in range(2):
            control.write(b"ping\n")
            acks.read(5)


if os.path.exists(os.getenv("TEST_RECORDER", "") + ".ack"):
    wait_for_recorder(os.getenv("TEST_RECORDER"))
for case in sys.argv[2:]:
    globals()[case]()
print("done")
