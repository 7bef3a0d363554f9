// SPDX-License-Identifier: GPL-2.0-only
/*
 * shares SECONDS: one thread computes, naps, waits for a lock and reads a pipe by turns, and sleeps
 * once for long. It prints how many nanoseconds each took by the clock, and how long each thread
 * lived.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))
#define NR_TURNS    20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, holding, hungry;
static int ends[2];
static long long turn;
static volatile int calls;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static NOT_INLINED void compute(void)
{
	for (long long end = now() + turn * 25 / 100; now() < end;) {
		for (int i = 0; i < 2000; i++)
			calls++;
	}
}

static NOT_INLINED void nap_often(void)
{
	for (long long end = now() + turn * 20 / 100; now() < end;)
		usleep(200);
}

static NOT_INLINED void take_lock(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	calls++;
}

static NOT_INLINED void read_pipe(void)
{
	char byte;

	sem_post(&hungry);
	calls += (int)read(ends[0], &byte, 1);
}

static NOT_INLINED void sleep_long(void)
{
	usleep(turn * NR_TURNS * 30 / 100 / 1000);
	calls++;
}

static void *hold_lock(void *start)
{
	pthread_setname_np(pthread_self(), "holder");
	for (int i = 0; i < NR_TURNS; i++) {
		sem_wait(&asked);
		pthread_mutex_lock(&lock);
		sem_post(&holding);
		usleep(turn * 15 / 100 / 1000);
		pthread_mutex_unlock(&lock);
	}
	printf("life holder %lld\n", now() - *(long long *)start);
	return NULL;
}

static void *feed_pipe(void *start)
{
	pthread_setname_np(pthread_self(), "feeder");
	for (int i = 0; i < NR_TURNS; i++) {
		sem_wait(&hungry);
		usleep(turn * 10 / 100 / 1000);
		if (write(ends[1], "x", 1) != 1)
			abort();
	}
	printf("life feeder %lld\n", now() - *(long long *)start);
	return NULL;
}

static NOT_INLINED void timed(void (*work)(void), long long *sum)
{
	long long start = now();

	work();
	*sum += now() - start;
}

static void *work(void *start)
{
	long long computing = 0, napping = 0, locking = 0, reading = 0, sleeping = 0;

	pthread_setname_np(pthread_self(), "worker");
	for (int i = 0; i < NR_TURNS; i++) {
		timed(compute, &computing);
		timed(nap_often, &napping);
		sem_post(&asked);
		sem_wait(&holding);
		timed(take_lock, &locking);
		timed(read_pipe, &reading);
		if (i == NR_TURNS / 2)
			timed(sleep_long, &sleeping);
	}
	printf("share compute %lld\nshare nap_often %lld\nshare take_lock %lld\n", computing,
	       napping, locking);
	printf("share read_pipe %lld\nshare sleep_long %lld\n", reading, sleeping);
	printf("life worker %lld\n", now() - *(long long *)start);
	return NULL;
}

int main(int argc, char **argv)
{
	void *(*const bodies[])(void *) = { hold_lock, feed_pipe, work };
	pthread_t threads[3];
	long long starts[3];

	if (argc != 2 || pipe(ends))
		return 2;
	turn = (long long)(strtod(argv[1], NULL) * 1e9 / NR_TURNS);
	sem_init(&asked, 0, 0);
	sem_init(&holding, 0, 0);
	sem_init(&hungry, 0, 0);
	for (int i = 0; i < 3; i++) {
		starts[i] = now();
		pthread_create(&threads[i], NULL, bodies[i], &starts[i]);
	}
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
