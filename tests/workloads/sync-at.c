// SPDX-License-Identifier: GPL-2.0-only
/* Prints the monotonic time; unless it has an argument, it then calls sync(). */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (argc < 2)
		sync();
	printf("at %ld.%09ld\n", (long)now.tv_sec, now.tv_nsec);
	return 0;
}
