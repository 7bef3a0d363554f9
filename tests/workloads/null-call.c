// SPDX-License-Identifier: GPL-2.0-only
/* Spends its time in the handler of a call through a null pointer. */
#include <signal.h>
#include <unistd.h>

static void (*volatile nowhere)(void);
static volatile long sink;

static void handler(int signal)
{
	for (long i = 0; i < 200000000; i++)
		sink += signal;
	_exit(0);
}

__attribute__((noinline)) static void call_null(void)
{
	nowhere();
	sink++;
}

int main(void)
{
	signal(SIGSEGV, handler);
	call_null();
	return 1;
}
