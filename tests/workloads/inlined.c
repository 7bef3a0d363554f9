// SPDX-License-Identifier: GPL-2.0-only
/* All its time is in a function that is inlined into main. */
static volatile long sink;

static inline __attribute__((always_inline)) void count(long steps)
{
	for (long i = 0; i < steps; i++)
		sink += i;
}

int main(void)
{
	count(50000000);
	return 0;
}
