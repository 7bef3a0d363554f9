// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/vm/sighting.h"

#include "base/clock.h"

/* Collecting something and running something else in its place takes longer than this. */
#define PROMPT_NS (3 * NSEC_PER_MSEC)
/* To be replaced this soon after it ran is a sign of a process that is unsettled, for so long. */
#define QUICK_REUSE_NS (150 * NSEC_PER_MSEC)
#define UNSETTLED_NS   (2 * NSEC_PER_SEC)
/* How long before it was first seen it is taken to have been there, if there was a collection or
 * may have been. */
#define COLLECTED_NS (80 * NSEC_PER_MSEC)
#define UNCOUNTED_NS (500 * NSEC_PER_MSEC)
/* For how long what is gone is taken to have stayed, where it may just have moved, or its process
 * has ended. */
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

static u64 vm_times__reach_back(const struct vm_times *times)
{
	if (vm_times__is_unsettled(times) || times->sample < times->collected_fully)
		return PROMPT_NS;
	if (!times->collected)
		return UNCOUNTED_NS;
	return times->sample < times->collected ? COLLECTED_NS : UINT64_MAX;
}

static u64 vm_times__reach_on(const struct vm_times *times, bool has_ended)
{
	if (vm_times__is_unsettled(times))
		return PROMPT_NS;
	if (has_ended)
		return ENDED_NS;
	return times->collected ? PROMPT_NS : MOVED_NS;
}

bool sighting__covers_sample(const struct sighting *seen, const struct vm_times *times,
			     bool has_ended)
{
	if (times->sample < seen->first)
		return seen->first - times->sample <= vm_times__reach_back(times);
	return times->sample <= seen->last + vm_times__reach_on(times, has_ended);
}
