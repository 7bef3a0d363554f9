// SPDX-License-Identifier: GPL-2.0-only
#include "profile/head-start.h"

static void head_start__run(void *ctx)
{
	const struct head_start *start = ctx;

	if (start->runtime)
		dso__prepare(start->runtime, start->runtime_offset, false);
	if (start->kernel)
		dso__load(start->kernel);
}

/* A runtime is taken to be the largest file in a process that has a jitdump. */
static void head_start__find_runtime(struct head_start *start, const struct machine *machine)
{
	u64 largest = 0;

	vec__for_each(space, &machine->spaces) {
		for (size_t i = 0; space->jits.nr && i < space->mappings.nr; i++) {
			const struct mapping *mapping = &space->mappings.items[i];
			struct range range = space->timeline.ranges.items[i];

			if (mapping->dso == NO_ID || mapping->foreign ||
			    range.end - range.start <= largest ||
			    !dso__traits(machine->dsos.items[mapping->dso])->mapped_from_file)
				continue;
			largest = range.end - range.start;
			start->runtime = machine->dsos.items[mapping->dso];
			start->runtime_offset = range.start + largest / 2 + mapping->bias;
		}
	}
}

void head_start__begin(struct head_start *start, const struct machine *machine)
{
	const struct recording *recording = machine->recording;
	u32 kernel = machine->kernels.items->dso;

	*start = (struct head_start){ 0 };
	if (parallel__workers() == 1)
		return;
	if (recording->sampled_modes & BIT(PERF_RECORD_MISC_KERNEL) && kernel != NO_ID)
		start->kernel = machine->dsos.items[kernel];
	/* A guess is not worth a download. */
	if (recording->sampled_modes & BIT(PERF_RECORD_MISC_USER) && !machine->locator->debuginfod)
		head_start__find_runtime(start, machine);
	if (start->kernel || start->runtime)
		task__start(&start->task, head_start__run, start);
}
