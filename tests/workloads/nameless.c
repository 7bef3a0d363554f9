// SPDX-License-Identifier: GPL-2.0-only
/*
 * With -DLIBRARY, two static functions that lie behind an exported label without a size. Otherwise
 * a program that calls them through the library's one function, and then spins in its own.
 */
#include <time.h>

#define SPIN(sum)                         \
	for (long i = 0; i < 200000; i++) \
	(sum) = (sum) / 3 + i

#ifdef LIBRARY

__asm__(".text; .globl sizeless; .type sizeless, STT_FUNC");
#ifdef NO_CFI
__asm__("sizeless: jz 1f; ret; 1: ret");
#else
__asm__("sizeless: .cfi_startproc; ret; .cfi_endproc");
#endif

static __attribute__((noinline)) void inner(volatile long *sum)
{
	SPIN(*sum);
	SPIN(*sum);
	SPIN(*sum);
}

static __attribute__((noinline)) void outer(volatile long *sum)
{
	inner(sum);
	*sum += 1;
}

long exported(void)
{
	volatile long sum = 0;

	outer(&sum);
	SPIN(sum);
	return sum;
}

#else

long exported(void);

static __attribute__((noinline)) void own(volatile long *sum)
{
	SPIN(*sum);
}

int main(void)
{
	volatile long sum = 0;

	while (clock() < CLOCKS_PER_SEC / 6) {
		exported();
		own(&sum);
	}
	return 0;
}

#endif
