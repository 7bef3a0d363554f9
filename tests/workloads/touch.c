// SPDX-License-Identifier: GPL-2.0-only
/* Touches each page of a table, and then runs three threads that take fresh memory and spin. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PAGE	   4096
#define NR_THREADS 3

/* Having a value puts it in the file, where its pages have a name. */
volatile char table[64 * PAGE] = { 1 };

static long thread_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *work(void *unused)
{
	char *memory = malloc(64 * PAGE);

	for (int round = 1; round <= 4; round++) {
		memset(memory, round, round * 16 * PAGE);
		while (thread_time_ns() < round * 5000000L) {
			for (volatile int i = 0; i < 100000; i++)
				;
		}
	}
	return memory;
}

int main(void)
{
	pthread_t threads[NR_THREADS];

	for (size_t i = 0; i < sizeof(table); i += PAGE)
		table[i] = 2;
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
