// SPDX-License-Identifier: GPL-2.0-only
/*
 * shrinker LIBRARY [MILLISECONDS]: spends that much CPU time in the library's work() and a moment
 * in its last_work(), and then empties its file. So a profiler that has opened the file meets new
 * code in it when it is empty.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void run(void *library, const char *name, int ms)
{
	void (*function)(void) = (void (*)(void))dlsym(library, name);
	clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		function();
}

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);

	run(library, "work", argc > 2 ? atoi(argv[2]) : 400);
	run(library, "last_work", 5);
	/* _exit() runs none of the library's code, which is gone. */
	_exit(truncate(argv[1], 0));
}
