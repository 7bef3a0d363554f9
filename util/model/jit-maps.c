// SPDX-License-Identifier: GPL-2.0-only
/* The jitdumps and perf maps of the machine's address spaces. */
#include "base/parallel.h"
#include "base/str.h"
#include "format/jit-marker.h"
#include "model/machine-internal.h"
#include "object/dso/dso-jitdump.h"
#include "object/dso/dso-perf-map.h"

/* File times are coarse, and clocks get adjusted. */
#define MAP_AGE_SLACK 5
/* How far up a process looks for the dump that it has an excerpt of. */
#define MAX_GENERATIONS 256

static bool machine__has_member(const struct machine *machine, const char *name)
{
	struct span unused;

	return bundle__find(&machine->slice->bundle, name, &unused);
}

/*
 * Returns the name of the member that is @space's own, to be freed, and takes over its @plain name.
 * A live machine's members are still to come, and all have dates.
 */
static char *machine__choose_member(const struct machine *machine, const struct space *space,
				    char *plain)
{
	char *dated = xasprintf(DATED_MEMBER_FORMAT, plain, space->born.time);
	bool is_dated = machine->options.live || machine__has_member(machine, dated);

	free(is_dated ? plain : dated);
	return is_dated ? dated : plain;
}

static char *machine__jitdump_member(const struct machine *machine, u32 index, const char *path)
{
	const struct space *space = &machine->spaces.items[index];

	return machine__choose_member(machine, space,
				      xasprintf(JITDUMP_MEMBER_FORMAT, space->pid, path));
}

/* Returns the wall-clock second before which a perf map is not that of @space, or 0. */
static s64 machine__earliest_map(const struct machine *machine, const struct space *space)
{
	s64 epoch = machine->options.origin.epoch;

	return epoch ? epoch + (s64)(space->born.time / NSEC_PER_SEC) - MAP_AGE_SLACK : 0;
}

u32 machine__perf_map(struct machine *machine, u32 index)
{
	struct space *space = &machine->spaces.items[index];
	__autofree char *member = NULL;
	struct perf_map_source source;
	u32 *slot = &space->perf_map;

	if (space->perf_map != NO_ID)
		return space->perf_map;
	member = machine__choose_member(machine, space,
					xasprintf(PERF_MAP_MEMBER_FORMAT, space->pid));
	source = (struct perf_map_source){
		.pid = space->pid,
		.member = member,
		.is_live = machine->options.live,
		.not_before = machine__earliest_map(machine, space),
		.any_owner = machine->recording->options.force,
	};
	if (machine__is_series(machine))
		slot = machine__dso_slot(machine, &(struct dso_id){ .path = member },
					 machine__identify_jit_file(machine, space, member));
	if (*slot == NO_ID)
		*slot = machine__add_dso(machine, dso_perf_map__new(&source, machine->locator));
	space->perf_map = *slot;
	return space->perf_map;
}

void machine__look_for_perf_map(struct machine *machine, u32 index)
{
	const struct machine_options *options = &machine->options;
	const struct space *space = &machine->spaces.items[index];
	__autofree char *member = NULL;
	s64 written = 0;

	if (options->live)
		return;
	member = machine__choose_member(machine, space,
					xasprintf(PERF_MAP_MEMBER_FORMAT, space->pid));
	if (options->origin.same_boot && options->date_perf_map)
		written = options->date_perf_map(space->pid);
	if (machine__has_member(machine, member) ||
	    (written && written >= machine__earliest_map(machine, space) &&
	     written <= machine->slice->mtime + MAP_AGE_SLACK))
		machine__perf_map(machine, index);
}

static void machine__add_jitdump(struct machine *machine, u32 space, const char *path, u64 marker)
{
	const struct dso_id id = { .path = path };
	/* Each space has its own, and none is the plain file at that path, whose detail is 0. */
	u32 *slot = machine__dso_slot(machine, &id, id_pair(1, space));
	__autofree char *member = NULL;
	u32 none = NO_ID, *jit = &none;

	if (*slot != NO_ID)
		return;
	member = machine__jitdump_member(machine, space, path);
	if (machine__is_series(machine))
		jit = u64map__slot(
			&machine->jit_by_file,
			hash_pair(hash_bytes(path, strlen(path)),
				  machine__identify_jit_file(machine, &machine->spaces.items[space],
							     member)));
	if (*jit == NO_ID) {
		struct dso *dso = dso_jitdump__new(&id, member, machine->locator);

		*jit = machine->jits.nr;
		vec__push(&machine->jits, (struct jit){ .dso = dso,
							.dso_id = machine__add_dso(machine, dso),
							.space = space,
							.marker = marker });
	}
	*slot = machine->jits.items[*jit].dso_id;
	vec__push(&machine->spaces.items[space].jits, *jit);
	machine__perf_map(machine, space);
}

void machine__add_jit(struct machine *machine, u32 space, const struct mmap_record *mmap,
		      u64 position)
{
	__autofree char *path = xstrndup(mmap->path, str__undeleted_length(mmap->path));

	machine__add_jitdump(machine, space, path, position);
}

/* Gives @space the excerpts that it has of the dumps of its @ancestor. */
static void machine__add_excerpts(struct machine *machine, u32 space, u32 ancestor)
{
	for (size_t i = 0; i < machine->spaces.items[ancestor].jits.nr; i++) {
		struct jit jit = machine->jits.items[machine->spaces.items[ancestor].jits.items[i]];
		__autofree char *member = machine__jitdump_member(machine, space, jit.dso->id.path);

		if (machine->options.live || machine__has_member(machine, member))
			machine__add_jitdump(machine, space, jit.dso->id.path, jit.marker);
	}
}

void machine__inherit_jit(struct machine *machine, u32 space)
{
	u32 parent = machine->spaces.items[space].parent;
	bool has_members = u64map__get(&machine->pids_with_jitdumps,
				       (u32)machine->spaces.items[space].pid) != NO_ID;

	if (parent == NO_ID || machine->spaces.items[parent].perf_map == NO_ID)
		return;
	machine__perf_map(machine, space);
	if (machine->options.live)
		machine__add_excerpts(machine, space, parent);
	for (int i = 0; has_members && parent != NO_ID && i < MAX_GENERATIONS; i++) {
		machine__add_excerpts(machine, space, parent);
		parent = machine->spaces.items[parent].parent;
	}
}

void machine__init_jits(struct machine *machine)
{
	const struct bundle *bundle = &machine->slice->bundle;

	for (u32 i = 0; !machine->options.live && i < bundle->members.nr; i++) {
		const char *name = strpool__str(&bundle->names, i);

		if (str__starts(name, "jitdump/"))
			u64map__add(&machine->pids_with_jitdumps,
				    (u32)strtol(name + strlen("jitdump/"), NULL, 10));
	}
}

static void machine__update_jit(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	struct machine *machine = ctx;

	jit__update(&machine->jits.items[index], machine->recording, machine->options.live);
}

void machine__update_jits(struct machine *machine)
{
	/* Both only grow. */
	u64 news = machine->jits.nr + machine->recording->pieces.nr_added;

	if (machine->options.live && news == machine->jit_news)
		return;
	machine->jit_news = news;
	parallel__for(machine->options.live ? 1 : parallel__workers(), machine->jits.nr,
		      machine__update_jit, machine);
	for (size_t i = 0; machine->options.live && i < machine->spaces.nr; i++) {
		if (machine->spaces.items[i].perf_map != NO_ID)
			dso_perf_map__refresh(
				machine->dsos.items[machine->spaces.items[i].perf_map]);
	}
}

bool machine__has_frame_dumps(const struct machine *machine)
{
	vec__for_each(jit, &machine->jits) {
		if (jitdump_path__is_of_interpreter(jit->dso->id.path))
			return true;
	}
	return false;
}
