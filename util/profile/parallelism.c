// SPDX-License-Identifier: GPL-2.0-only
#include "profile/parallelism.h"

#include "model/recipe.h"
#include "profile/filter.h"

static const char *why_no_parallelism(const struct recording *recording)
{
	if (recording__has_wall(recording))
		return "parallelism does not apply to the time of --wall";
	if (!recording__has_switches(recording))
		return "it has no timed context switches to count parallelism by";
	if (recording->counts[PERF_RECORD_SWITCH_CPU_WIDE])
		return "it is of whole CPUs, and parallelism is one program's";
	return NULL;
}

int recording__check_parallelism(const struct recording *recording, struct error *err)
{
	const char *problem = why_no_parallelism(recording);

	if (!problem)
		return 0;
	return error__set(err, -EINVAL, "%s: %s; record a command or -p with --latency",
			  recording->path, problem);
}

bool recording__is_for_latency(const struct recording *recording)
{
	return recording__had_option(recording, "--latency", "--la") &&
	       !why_no_parallelism(recording);
}

/* A thread that exits is not switched out first. */
static int record__change_in_parallelism(const struct record *record)
{
	if (record->type == PERF_RECORD_SWITCH)
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT ? -1 : 1;
	return record->type == PERF_RECORD_EXIT ? -1 : 0;
}

u16 *recording__count_parallelism(const struct recording *recording)
{
	struct cursor cpus = env__feature(&recording->env, FEATURE_NRCPUS);
	s64 most = min(cursor__u32(&cpus) ?: MAX_PARALLELISM, MAX_PARALLELISM);
	u16 *levels = xcalloc(recording->sideband.nr + 1, sizeof(*levels));
	s64 running = 1; /* the first thread is on a CPU when the recording starts */

	levels[0] = running;
	for (size_t i = 0; i < recording->sideband.nr; i++) {
		struct record record =
			recording__record(recording, recording->sideband.items[i].value);

		running = record.type == RECORD_SLICE_START ?
				  1 :
				  running + record__change_in_parallelism(&record);
		/* Records get lost, and those of two CPUs can be a little out of order. */
		levels[i + 1] = max(min(running, most), 1);
	}
	return levels;
}
