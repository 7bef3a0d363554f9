// SPDX-License-Identifier: GPL-2.0-only
/* Many short processes, then many threads at once. storm PROCESSES THREADS */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;
static pthread_barrier_t all_started;

__attribute__((noinline)) static void spin(void)
{
	for (long i = 0; i < 100000; i++)
		sink += i;
}

static void *wait_for_the_rest(void *arg)
{
	pthread_barrier_wait(&all_started);
	return arg;
}

int main(int argc, char **argv)
{
	long processes = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_attr_t small;
	pthread_t thread;

	for (long i = 0; i < processes; i++) {
		if (!fork()) {
			prctl(PR_SET_NAME, "child");
			spin();
			_exit(0);
		}
		if (i >= 8)
			wait(NULL);
	}
	while (wait(NULL) > 0)
		;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	pthread_barrier_init(&all_started, NULL, threads + 1);
	for (long i = 0; i < threads; i++) {
		if (pthread_create(&thread, &small, wait_for_the_rest, NULL))
			return 1;
	}
	wait_for_the_rest(NULL);
	return 0;
}
