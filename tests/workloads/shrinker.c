// SPDX-License-Identifier: GPL-2.0-only
/*
 * shrinker LIBRARY [MILLISECONDS]: spends that much CPU time in the library's work(), and then
 * empties the library's file. So a profiler that has opened the file meets the last samples in it
 * when it is empty. The library is one made of plugins.c.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void (*work)(void) = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "work");
	clock_t end = clock() + (argc > 2 ? atoi(argv[2]) : 400) * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		work();
	/* _exit() runs none of the library's code, which is gone. */
	_exit(truncate(argv[1], 0));
}
