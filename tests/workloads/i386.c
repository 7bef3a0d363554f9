// SPDX-License-Identifier: GPL-2.0-only
/* A 32-bit x86 program that needs no C library, with a plain frame and a realigned one. */
static volatile long sink;

__attribute__((noinline)) static void leaf(long steps)
{
	for (long i = 0; i < steps; i++)
		sink += i;
}

__attribute__((noinline)) static void middle(long steps)
{
	volatile char room[300];

	room[0] = 1;
	leaf(steps);
	sink += room[0];
}

__attribute__((noinline, used)) static void outer(void)
{
	volatile char room[sink + 9] __attribute__((aligned(64)));

	room[0] = 1;
	middle(300000000 + sink);
	sink += room[0];
}

__asm__(".text\n.globl _start\n.type _start, @function\n_start:\n"
	".cfi_startproc\n.cfi_undefined eip\n"
	"call outer\nmov $1, %eax\nxor %ebx, %ebx\nint $0x80\n"
	".cfi_endproc\n.size _start, . - _start");
