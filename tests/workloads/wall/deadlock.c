// SPDX-License-Identifier: GPL-2.0-only
/* deadlock [IDLE]: two threads take two locks in opposite orders, beside so many that only sleep.
 */
#define _GNU_SOURCE

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static volatile int calls;

static NOT_INLINED void transfer(void)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&journal); /* TRANSFER */
	calls++;
}

/* With -fstack-clash-protection, a loop makes its frame. */
static NOT_INLINED void audit(void)
{
	volatile char notes[40000];

	notes[0] = 1;
	pthread_mutex_lock(&journal);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&accounts); /* AUDIT */
	calls += notes[0];
}

static void *teller(void *unused)
{
	pthread_setname_np(pthread_self(), "teller");
	transfer();
	return unused;
}

static void *auditor(void *unused)
{
	pthread_setname_np(pthread_self(), "auditor");
	audit();
	return unused;
}

static void *idle(void *unused)
{
	pthread_setname_np(pthread_self(), "idle");
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&both, NULL, 2);
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		pthread_create(&thread, NULL, idle, NULL);
	pthread_create(&thread, NULL, teller, NULL);
	pthread_create(&thread, NULL, auditor, NULL);
	puts("ready");
	fflush(stdout);
	return pthread_join(thread, NULL);
}
