// SPDX-License-Identifier: GPL-2.0-only
/* Something to probe: argv[1] rounds of handle(), other work and a nap, in a child process. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

void handle(int round)
{
	for (int i = 0; i < 400000; i++)
		sink += round;
	getpriority(PRIO_PROCESS, 0);
}

void elsewhere(void)
{
	for (int i = 0; i < 400000; i++)
		sink++;
}

void nap(void)
{
	usleep(20000);
}

int main(int argc, char **argv)
{
	if (argc != 2 || fork())
		return wait(NULL) < 0;
	for (int round = 0; round < atoi(argv[1]); round++) {
		DTRACE_PROBE(probed, round);
		handle(round);
		elsewhere();
		nap();
	}
	return 0;
}
