// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spins until it is killed.
 *   spinner            in inner(), which is inlined into outer()
 *   spinner tree       in ever new stacks
 *   spinner deep       under 1,500 calls
 *   spinner name TEXT  in a thread of that name
 */
#include <string.h>
#include <sys/prctl.h>

static volatile unsigned long sum;

static inline __attribute__((always_inline)) void inner(void)
{
	for (int i = 0; i < 1000; i++)
		sum += i; /* HOT */
}

__attribute__((noinline)) static void outer(void)
{
	inner();
}

__attribute__((noinline)) static void branch(unsigned long path, int depth)
{
	if (!depth) {
		outer();
	} else if (path & 1) {
		branch(path >> 1, depth - 1);
		sum++;
	} else {
		branch(path >> 1, depth - 1);
		sum--;
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "name"))
		prctl(PR_SET_NAME, argv[2]);
	for (unsigned long i = 0;; i++) {
		if (!strcmp(mode, "tree"))
			branch(i * 0x9e3779b97f4a7c15 >> 14, 50);
		else if (!strcmp(mode, "deep"))
			for (;;)
				branch(0, 1500);
		else
			outer();
	}
}
