// SPDX-License-Identifier: GPL-2.0-only
/* The jitdumps and perf maps of the machine's address spaces. */
#include "base/parallel.h"
#include "base/str.h"
#include "model/machine-internal.h"
#include "object/dso/dso-jitdump.h"
#include "object/dso/dso-perf-map.h"

/* File times are coarse, and clocks get adjusted. */
#define MAP_AGE_SLACK 5

u32 machine__perf_map(struct machine *machine, u32 index)
{
	struct space *space = &machine->spaces.items[index];
	s64 epoch = machine->options.origin.epoch;
	struct perf_map_source source;
	struct container container;

	if (space->perf_map != NO_ID)
		return space->perf_map;
	container = machine__container(machine, space->pid);
	source = (struct perf_map_source){
		.pid = space->pid,
		.inner_pid = container.inner_pid,
		.root = container.root,
		.not_before =
			epoch ? epoch + (s64)(space->born.time / NSEC_PER_SEC) - MAP_AGE_SLACK : 0,
		.any_owner = machine->recording->options.force,
	};
	space->perf_map = machine__add_dso(machine, dso_perf_map__new(&source, machine->locator));
	return space->perf_map;
}

void machine__add_jit(struct machine *machine, u32 space, const struct mmap_record *mmap,
		      u64 position)
{
	struct dso_id id = { .path = arena__strndup(&machine->arena, mmap->path,
						    str__undeleted_length(mmap->path)) };
	/* Each space has its own, and none is the plain file at that path, whose detail is 0. */
	u32 *slot = machine__dso_slot(machine, &id, id_pair(1, space));
	struct dso *dso;

	if (*slot != NO_ID)
		return;
	id.root = machine__container(machine, mmap->pid).root;
	dso = dso_jitdump__new(&id,
			       arena__printf(&machine->arena, "jitdump/%d%s", mmap->pid, id.path),
			       machine->locator);
	*slot = machine__add_dso(machine, dso);
	vec__push(&machine->spaces.items[space].jits, machine->jits.nr);
	vec__push(&machine->jits,
		  (struct jit){ .dso = dso, .dso_id = *slot, .space = space, .marker = position });
	machine__perf_map(machine, space);
}

static void machine__update_jit(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	struct machine *machine = ctx;

	jit__update(&machine->jits.items[index], machine->recording, machine->options.live);
}

void machine__update_jits(struct machine *machine)
{
	parallel__for(machine->options.live ? 1 : parallel__workers(), machine->jits.nr,
		      machine__update_jit, machine);
}
