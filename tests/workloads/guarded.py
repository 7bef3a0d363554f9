# SPDX-License-Identifier: GPL-2.0-only
# Spends its time, until it is killed, in each kind of code that takes some right to name. x86-64 only.
# private.so and deleted.so are in the current directory, and each has spin(rounds).
import ctypes
import mmap
import os

ROUNDS = 2_000_000
COUNT_DOWN = bytes.fromhex("ffcf 75fc c3")  # dec %edi; jnz back; ret


def in_python():
    for _ in range(ROUNDS // 200):
        pass


os.umask(0o077)
in_private_library = ctypes.CDLL("./private.so").spin
in_deleted_library = ctypes.CDLL("./deleted.so").spin
os.unlink("deleted.so")

page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
page.write(COUNT_DOWN)
address = ctypes.addressof(ctypes.c_char.from_buffer(page))
in_generated_code = ctypes.CFUNCTYPE(None, ctypes.c_int)(address)
with open(f"/tmp/perf-{os.getpid()}.map", "w") as names:
    print(f"{address:x} {len(COUNT_DOWN):x} in_generated_code", file=names)

random = os.open("/dev/urandom", os.O_RDONLY)
open("ready", "w").close()
while True:
    in_python()
    in_private_library(ROUNDS)
    in_deleted_library(ROUNDS)
    in_generated_code(ROUNDS)
    os.read(random, ROUNDS // 20)
