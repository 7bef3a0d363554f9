// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works while a return address on its stack is -7, as in code that uses the frame pointer for
 * something else. The kernel copies that into the call chain, where it looks like a marker.
 */
#include <time.h>

__attribute__((noinline)) static void inner(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

__attribute__((noinline)) static void middle(void)
{
	volatile long *frame = __builtin_frame_address(0);
	long return_address = frame[1];

	frame[1] = -7;
	inner();
	frame[1] = return_address;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		middle();
	return 0;
}
