// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads each library named on the command line in turn, at the same address if the loader agrees,
 * and spends time in its work(). Built with -DPLUGIN=<name> -DFRAME=<bytes>, it is such a library.
 */
#ifdef PLUGIN
static volatile long sink;

static inline __attribute__((always_inline)) void inlined_step(int i)
{
	sink += i;
}

__attribute__((noinline)) static void PLUGIN(void)
{
	volatile char frame[FRAME];

	frame[0] = 0;
	for (int i = 0; i < 1000000; i++)
		inlined_step(i);
	sink += frame[0];
}

void work(void)
{
	PLUGIN();
	sink++;
}
#else
#include <dlfcn.h>
#include <time.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		clock_t end = clock() + CLOCKS_PER_SEC / 8;

		if (!library)
			return 1;
		while (clock() < end)
			((void (*)(void))dlsym(library, "work"))();
		dlclose(library);
	}
	return 0;
}
#endif
