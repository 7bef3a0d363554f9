// SPDX-License-Identifier: GPL-2.0-only
/* A small call tree whose branches all weigh differently. calls [millions of steps] */
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void leaf(long steps)
{
	for (long i = 0; i < steps; i++)
		sink += i;
}

__attribute__((noinline)) static void left(long steps)
{
	leaf(6 * steps);
}

__attribute__((noinline)) static void right(long steps)
{
	leaf(2 * steps);
	for (long i = 0; i < steps; i++)
		sink -= i;
	left(2 * steps);
}

int main(int argc, char **argv)
{
	long steps = 1000000 * (argc > 1 ? strtol(argv[1], NULL, 10) : 5);

	left(steps);
	right(steps);
	return 0;
}
