// SPDX-License-Identifier: GPL-2.0-only
/* A library whose own thread works for 2 ms before each call of a callback. */
#include <pthread.h>
#include <time.h>

static void (*callback)(int);
static int nr_calls;

static long cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *work(void *unused)
{
	for (int i = 0; i < nr_calls; i++) {
		for (long end = cpu_microseconds() + 2000; cpu_microseconds() < end;)
			continue;
		callback(i);
	}
	return unused;
}

void call_back_from_a_thread(void (*function)(int), int times)
{
	pthread_t thread;

	callback = function;
	nr_calls = times;
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
}
