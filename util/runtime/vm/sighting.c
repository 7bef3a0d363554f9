// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/vm/sighting.h"

#include "base/clock.h"

/* Collecting something and running something else in its place takes longer than this. */
#define PROMPT_NS (3 * NSEC_PER_MSEC)
/* To be replaced this soon after it ran is a sign of a process that is unsettled, for so long. */
#define QUICK_REUSE_NS (150 * NSEC_PER_MSEC)
#define UNSETTLED_NS   (2 * NSEC_PER_SEC)
/* For how long what is gone is taken to have stayed, in a process that lives or that has ended. */
#define MOVED_NS (60 * NSEC_PER_MSEC)
#define ENDED_NS NSEC_PER_SEC

void sighting__note(struct sighting *seen, const struct vm_times *times, u64 now)
{
	seen->first = seen->first ?: now;
	seen->last = times->look;
}

void sighting__note_replaced(const struct sighting *seen, struct vm_times *times)
{
	if (times->sample <= seen->last + QUICK_REUSE_NS)
		times->unsettled_until = times->look + UNSETTLED_NS;
}

bool sighting__is_current(const struct sighting *seen, const struct vm_times *times)
{
	return seen->last >= min(times->sample, times->look);
}

bool sighting__covers_sample(const struct sighting *seen, const struct vm_times *times,
			     bool has_ended)
{
	bool is_unsettled = vm_times__is_unsettled(times);

	if (times->sample < seen->first)
		return !is_unsettled || seen->first - times->sample <= PROMPT_NS;
	if (is_unsettled)
		return times->sample <= seen->last + PROMPT_NS;
	return times->sample <= seen->last + (has_ended ? ENDED_NS : MOVED_NS);
}
