// SPDX-License-Identifier: GPL-2.0-only
/* Works under a buffer of which it touches one end, while rbp points at the arguments. */
#include "work.h"

static NOINLINE void has_buffer(long millis)
{
	volatile char buffer[48000];

	buffer[0] = 1;
	while (has_time(millis))
		leaf();
	sink += buffer[0];
}

/* The loader has used the first pages of the stack. */
static NOINLINE void goes_deeper(long millis)
{
	volatile char buffer[6000];

	buffer[0] = 1;
	has_buffer(millis);
	sink += buffer[0];
}

int main(int argc, char **argv)
{
#ifndef KEEPS_FRAME_POINTER
	register char **arguments __asm__("rbp") = argv;

	__asm__ volatile("" : "+r"(arguments));
#endif
	goes_deeper(argc > 1 ? 1000 : 200);
#ifndef KEEPS_FRAME_POINTER
	__asm__ volatile("" : "+r"(arguments));
#endif
	return !argv;
}
