/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs of this folder spend their time in, for a fifth of a second. */
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile long sink;

static NOINLINE __attribute__((unused)) void leaf(void)
{
	for (long i = 0; i < 200000; i++)
		sink += i;
}

static inline int has_time(long millis)
{
	return clock() < CLOCKS_PER_SEC / 1000 * millis;
}

#define WORK()                \
	while (has_time(200)) \
	leaf()
