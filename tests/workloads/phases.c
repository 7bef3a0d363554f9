// SPDX-License-Identifier: GPL-2.0-only
/* Works alone, and then in four threads at once. Each thread works for 60 ms of its CPU time. */
#include <pthread.h>
#include <time.h>

#define NR_THREADS 4
#define WORK_NS	   60000000

static inline __attribute__((always_inline)) long long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline __attribute__((always_inline)) void work(void)
{
	long long end = cpu_time() + WORK_NS;

	while (cpu_time() < end) {
		for (volatile int i = 0; i < 100000; i++)
			;
	}
}

static void alone(void)
{
	work();
}

static void *together(void *unused)
{
	work();
	return unused;
}

int main(void)
{
	pthread_t threads[NR_THREADS];

	alone();
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&threads[i], NULL, together, NULL);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
