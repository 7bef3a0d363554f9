// SPDX-License-Identifier: GPL-2.0-only
/*
 * waits SCENE N: a few ways of not running.
 *   rally N [W] two threads pass a byte N times, after W steps of work each, and print the
 * nanoseconds that it took crowd N     for N ms, a thread that always yields to others naps beside
 * one that spins vfork N     waits N ms for a child, which no signal interrupts kernel N    has the
 * kernel make zeros for N ms of CPU time
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))

static int there[2], back[2];
static long amount, work;
static volatile int calls;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static NOT_INLINED void await_ball(int fd)
{
	char ball;

	calls += (int)read(fd, &ball, 1);
}

static void hit_ball(int fd)
{
	for (long i = 0; i < work; i++)
		calls++;
	calls += (int)write(fd, "o", 1);
}

static void *return_balls(void *unused)
{
	for (long i = 0; i < amount; i++) {
		await_ball(there[0]);
		hit_ball(back[1]);
	}
	return unused;
}

static void rally(void)
{
	long long start = now(CLOCK_MONOTONIC);
	pthread_t partner;

	if (pipe(there) || pipe(back) || pthread_create(&partner, NULL, return_balls, NULL))
		abort();
	for (long i = 0; i < amount; i++) {
		hit_ball(there[1]);
		await_ball(back[0]);
	}
	pthread_join(partner, NULL);
	printf("%lld\n", now(CLOCK_MONOTONIC) - start);
}

static void *nap(void *unused)
{
	pthread_setname_np(pthread_self(), "napper");
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (;;)
		usleep(50);
	return unused;
}

static void crowd(void)
{
	pthread_t napper;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_create(&napper, NULL, nap, NULL);
	while (now(CLOCK_THREAD_CPUTIME_ID) < amount * 1000000) {
		for (int i = 0; i < 100000; i++)
			calls++;
	}
}

static int child(void *unused)
{
	usleep(amount * 1000);
	return !!unused;
}

static NOT_INLINED void await_child(void)
{
	static char stack[65536] __attribute__((aligned(16)));

	calls += clone(child, stack + sizeof(stack), CLONE_VFORK, NULL);
}

static void make_zeros(void)
{
	static char zeros[4 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (now(CLOCK_THREAD_CPUTIME_ID) < amount * 1000000)
		calls += (int)read(fd, zeros, sizeof(zeros));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	amount = strtol(argv[2], NULL, 10);
	work = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	if (!strcmp(argv[1], "rally"))
		rally();
	else if (!strcmp(argv[1], "crowd"))
		crowd();
	else if (!strcmp(argv[1], "vfork"))
		await_child();
	else
		make_zeros();
	return 0;
}
