// SPDX-License-Identifier: GPL-2.0-only
#include "profile/head-start.h"

#include "object/demangle-helper.h"

/* So much code is apt to need the demangler's helper, once the heap is slow to fork. */
#define HUGE_PROGRAM_SIZE (48 << 20)

static void head_start__run(void *ctx)
{
	const struct head_start *start = ctx;

	if (start->runtime)
		dso__prepare(start->runtime, start->runtime_offset, false);
	if (start->kernel)
		dso__load(start->kernel);
}

struct large_file {
	struct dso *dso;  /* NULL if there is none */
	u64 size, middle; /* of its mapping, and an offset there */
};

static struct large_file machine__largest_file(const struct machine *machine, bool beside_jitdump)
{
	struct large_file largest = { 0 };

	vec__for_each(space, &machine->spaces) {
		if (beside_jitdump && !space->jits.nr)
			continue;
		for (size_t i = 0; i < space->mappings.nr; i++) {
			const struct mapping *mapping = &space->mappings.items[i];
			struct range range = space->timeline.ranges.items[i];
			u64 size = range.end - range.start;

			if (mapping->dso == NO_ID || mapping->foreign || size <= largest.size ||
			    !dso__traits(machine->dsos.items[mapping->dso])->mapped_from_file)
				continue;
			largest = (struct large_file){ machine->dsos.items[mapping->dso], size,
						       range.start + size / 2 + mapping->bias };
		}
	}
	return largest;
}

/* A runtime is taken to be the largest file in a process that has a jitdump. */
static void head_start__find_runtime(struct head_start *start, const struct machine *machine)
{
	struct large_file runtime = machine__largest_file(machine, true);

	start->runtime = runtime.dso;
	start->runtime_offset = runtime.middle;
}

void head_start__begin(struct head_start *start, const struct machine *machine)
{
	const struct recording *recording = machine->recording;
	u32 kernel = machine->kernels.items->dso;

	*start = (struct head_start){ 0 };
	if (machine__largest_file(machine, false).size > HUGE_PROGRAM_SIZE)
		demangle_helper__start_early();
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
