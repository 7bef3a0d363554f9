// SPDX-License-Identifier: GPL-2.0-only
/* Works in a signal handler; with an argument, on a stack of its own. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "work.h"

static volatile sig_atomic_t done;

static void handler(int signal)
{
	WORK();
	done = signal;
}

static NOINLINE void interrupted(void)
{
	volatile char frame[256];

	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	while (!done)
		frame[0] = 1;
	sink += frame[0];
}

int main(int argc, char **argv)
{
	const stack_t own = { .ss_sp = calloc(1, 1 << 16), .ss_size = 1 << 16 };

	sigaltstack(&own, NULL);
	sigaction(
		SIGVTALRM,
		&(struct sigaction){ .sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0 },
		NULL);
	interrupted();
	return !argv;
}
