// SPDX-License-Identifier: GPL-2.0-only
#include "base/timing.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

/* The whole command counts as a loop of one item. */
static _Thread_local struct loop_timing command, *innermost;

static void timing__print(void)
{
	u64 total = clock__now_ns() - command.item_start;

	if (innermost)
		fprintf(stderr, "timing: total %.6f serial %.6f\n", (double)total / NSEC_PER_SEC,
			(double)(total - command.saved_in_item) / NSEC_PER_SEC);
}

void timing__start(void)
{
	if (!getenv("LIVEPERF_TIMING"))
		return;
	loop_timing__begin(&command);
	atexit(timing__print);
}

bool timing__is_on(void)
{
	return innermost;
}

void loop_timing__begin(struct loop_timing *loop)
{
	*loop = (struct loop_timing){ .outer = innermost, .item_start = clock__now_ns() };
	innermost = loop;
}

void loop_timing__end_item(struct loop_timing *loop)
{
	u64 now = clock__now_ns(), length = now - loop->item_start;

	loop->all += length;
	loop->longest = max(loop->longest, length - loop->saved_in_item);
	loop->saved_in_item = 0;
	loop->item_start = now;
}

void loop_timing__end(struct loop_timing *loop)
{
	innermost = loop->outer;
	innermost->saved_in_item += loop->all - min(loop->all, loop->longest + loop->in_turn);
}

void timing__add_in_turn(u64 ns)
{
	if (innermost)
		innermost->in_turn += ns;
}
