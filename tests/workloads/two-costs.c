// SPDX-License-Identifier: GPL-2.0-only
/* One function, which spends its time on one line and takes its page faults on another. */
#include <sys/mman.h>
#include <time.h>

#define PAGES	  2000
#define PAGE_SIZE 4096

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void count(void)
{
	/* clang-format off */
	for (int i = 0; i < 1000000; i++) sink += i; /* COUNTS </script><b> */
	/* clang-format on */
}

__attribute__((noinline)) void work(volatile char *memory)
{
	for (int i = 0; i < PAGES; i++)
		memory[i * PAGE_SIZE] = 1; /* FAULTS */
	while (clock() < CLOCKS_PER_SEC / 4)
		count(); /* CALLS */
}

__attribute__((noinline)) void recurse(char *memory, int depth)
{
	if (depth)
		recurse(memory, depth - 1); /* RECURSES */
	else
		work(memory);
	sink++;
}

int main(void)
{
	char *memory = mmap(NULL, PAGES * PAGE_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, PAGES * PAGE_SIZE, MADV_NOHUGEPAGE);
	recurse(memory, 3);
	return 0;
}
