// SPDX-License-Identifier: GPL-2.0-only
#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define BAR_WIDTH 30
#define REDRAW_NS (100 * NSEC_PER_MSEC)

void progress__init(struct progress *progress, int fd)
{
	*progress = (struct progress){
		.fd = isatty(fd) ? fd : -1,
		.next_draw = clock__now_ns() + NSEC_PER_SEC,
	};
}

void progress__begin(struct progress *progress, const char *title, u64 total)
{
	if (!progress)
		return;
	progress->title = title;
	progress->total = total ?: 1;
	progress->done = 0;
}

void progress__advance(struct progress *progress, u64 amount)
{
	char bar[BAR_WIDTH + 1] = "";
	u64 done, due, now;
	double share;

	if (!progress || progress->fd < 0)
		return;
	done = atomic_fetch_add(&progress->done, amount) + amount;
	due = progress->next_draw;
	now = clock__now_ns();
	if (now < due ||
	    !atomic_compare_exchange_strong(&progress->next_draw, &due, now + REDRAW_NS))
		return;
	share = (double)min(done, progress->total) / (double)progress->total;
	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	dprintf(progress->fd, "\r%s [%-*s] %3.0f%%\033[K", progress->title, BAR_WIDTH, bar,
		share * 100);
	progress->visible = true;
}

void progress__end(struct progress *progress)
{
	if (progress && atomic_exchange(&progress->visible, false))
		dprintf(progress->fd, "\r\033[K");
}
