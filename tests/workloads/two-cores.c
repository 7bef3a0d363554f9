// SPDX-License-Identifier: GPL-2.0-only
/* Spends CPU time on each of two CPUs: a little on the first, and much on the second. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <time.h>

static inline __attribute__((always_inline)) void spin_on(int cpu, clock_t length)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		exit(1);
	for (clock_t end = clock() + length; clock() < end;) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

static __attribute__((noinline)) void on_small_core(void)
{
	spin_on(1, CLOCKS_PER_SEC / 25);
}

static __attribute__((noinline)) void on_big_core(void)
{
	spin_on(0, CLOCKS_PER_SEC / 5);
}

int main(int argc, char **argv)
{
	for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds; rounds--) {
		on_small_core();
		on_big_core();
	}
	return 0;
}
