// SPDX-License-Identifier: GPL-2.0-only
/*
 * tall MILLISECONDS CHANGING: works under 40 KB of stack, in 40 frames of four different sizes.
 * So many of the innermost frames are chosen at random, anew for each piece of work.
 */
#include <stdlib.h>
#include <string.h>

#include "work.h"

#define LEVELS 40

static void first(int level), second(int level), third(int level), fourth(int level);

static void (*const callees[])(int level) = { first, second, third, fourth };

static int changing;

static int choose(int level)
{
	return (level < LEVELS - changing ? level : random()) % 4;
}

#define CALLER(name, size)                                     \
	static NOINLINE void name(int level)                   \
	{                                                      \
		char room[size];                               \
                                                               \
		memset(room, level, size);                     \
		__asm__ volatile("" : : "r"(room) : "memory"); \
		if (level < LEVELS)                            \
			callees[choose(level)](level + 1);     \
		else                                           \
			leaf();                                \
		sink += room[0];                               \
	}

CALLER(first, 640)
CALLER(second, 896)
CALLER(third, 1152)
CALLER(fourth, 1408)

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	changing = atoi(argv[2]);
	while (has_time(atol(argv[1])))
		first(1);
	return 0;
}
