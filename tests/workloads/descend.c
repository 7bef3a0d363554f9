// SPDX-License-Identifier: GPL-2.0-only
/*
 * descend KIB: spins at the end of calls that fill that much stack, 2 KiB each.
 * descend generated: spins in x86-64 code that has no name.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define SPIN_TIME (CLOCKS_PER_SEC / 8)
#define KIB	  1024

static volatile unsigned long sink;

__attribute__((noinline)) void spin(void)
{
	while (clock() < SPIN_TIME) {
		for (int i = 0; i < 1000000; i++)
			sink += i;
	}
}

__attribute__((noinline)) void descend(int kib)
{
	volatile char room[2 * KIB];

	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 1;
	if (kib > 2)
		descend(kib - 2);
	else
		spin();
	sink += room[0];
}

static int run_generated_code(void)
{
	/* mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const unsigned char loop[] = { 0xb9, 0x40, 0x42, 0x0f, 0x00,
					      0xff, 0xc9, 0x75, 0xfc, 0xc3 };
	void *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, loop, sizeof(loop));
	while (clock() < SPIN_TIME)
		((void (*)(void))code)();
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "generated"))
		return run_generated_code();
	descend(atoi(argv[1]));
	return 0;
}
