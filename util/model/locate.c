// SPDX-License-Identifier: GPL-2.0-only
/* Questions to a frozen machine. */
#include "model/machine.h"

#include "object/dso/dso-jitdump.h"

/* Init code and out-of-line stubs lie past the text that perf maps, but within this of it. */
#define KERNEL_IMAGE_REACH (256 << 20)

static u32 history__find(const history *values, u32 moment, struct validity *valid)
{
	size_t next = vec__count_at_most(values, key, moment);

	if (next < values->nr)
		valid->last_moment = min(valid->last_moment, values->items[next].key - 1);
	if (!next)
		return NO_ID;
	valid->first_moment = max(valid->first_moment, values->items[next - 1].key);
	return values->items[next - 1].value;
}

u32 machine__find_comm(const struct machine *machine, s32 tid, u32 moment, struct validity *valid)
{
	u32 index = u64map__get(&machine->thread_by_tid, (u32)tid);
	const history *comms;

	if (index == NO_ID)
		return NO_ID;
	comms = &machine->threads.items[index].comms;
	/* The start of a slice takes every name away. */
	if (moment == UINT32_MAX && machine->recording->slices.nr && comms->nr &&
	    vec__last(comms)->value == NO_ID)
		moment = vec__last(comms)->key - 1;
	return history__find(comms, moment, valid);
}

u32 machine__find_space(const struct machine *machine, s32 pid, u32 moment, struct validity *valid)
{
	u32 index = u64map__get(&machine->thread_by_tid, (u32)pid);

	return index == NO_ID ? NO_ID :
				history__find(&machine->threads.items[index].spaces, moment, valid);
}

u32 machine__guest_space(const struct machine *machine, s32 pid)
{
	u32 index = pid == HOST_PID ? NO_ID : u64map__get(&machine->kernel_by_pid, (u32)pid);

	if (index == NO_ID)
		index = u64map__get(&machine->kernel_by_pid, DEFAULT_GUEST_PID);
	return index == NO_ID ? NO_ID : machine->kernels.items[index].space;
}

/*
 * The nearest ancestor of @space that may have something of this kind at @addr, or NULL. *@forked
 * becomes the birth of its child on the way to @space.
 */
static const struct space *machine__ancestor(const struct machine *machine, enum heritage kind,
					     const struct space *space, u64 addr,
					     struct when *forked)
{
	const struct space *spaces = machine->spaces.items;
	const struct space *child =
		&spaces[lineage__skip(&machine->lineage, kind, space - spaces, addr)];

	*forked = child->born;
	return child->parent == NO_ID ? NULL : &spaces[child->parent];
}

static const struct mapping *machine__find_mapping(const struct machine *machine,
						   const struct space *space, u64 addr, u32 moment,
						   struct validity *valid)
{
	const struct mapping *mapping = space__find(space, addr, moment, valid);
	struct when forked;

	while (!mapping &&
	       (space = machine__ancestor(machine, HERITAGE_MAPPINGS, space, addr, &forked)))
		mapping = space__find(space, addr, forked.moment, NULL);
	return mapping;
}

static void jit__place(const struct jit *jit, u64 addr, struct place *place)
{
	u32 load = jit->births.items[place->birth].value;
	const struct jit_original start =
		jit->originals ?
			jit->originals[load] :
			(struct jit_original){ dso_jitdump__offset(jit->dso, load), jit->dso_id };

	place->dso = start.dso;
	place->offset = start.offset + (addr - dso_jitdump__dump(jit->dso)->loads.items[load].addr);
}

static bool machine__locate_jit(const struct machine *machine, const struct space *space, u64 addr,
				u64 time, struct place *place)
{
	const struct mapping *mapping = place->mapping;
	struct jit_viewer viewer = { space->pid, UINT64_MAX,
				     mapping && mapping->anonymous && mapping->shared };
	u64 newest = 0;

	for (struct when forked = { .time = UINT64_MAX }; space && !place->jit;
	     space = machine__ancestor(machine, HERITAGE_JITDUMPS, space, addr, &forked)) {
		viewer.forked = forked.time;
		vec__for_each(index, &space->jits) {
			const struct jit *jit = &machine->jits.items[*index];
			u32 birth = jit__find(jit, &viewer, addr, time, &place->valid);

			if (birth == NO_ID || jit->births.items[birth].key < newest)
				continue;
			/* A file that was mapped later has taken the code's place. */
			if (mapping && !mapping->anonymous && jit->clock != JIT_CLOCK_UNKNOWN &&
			    mapping->time > jit->births.items[birth].key)
				continue;
			place->jit = jit;
			place->birth = birth;
			newest = jit->births.items[birth].key;
		}
	}
	if (!place->jit)
		return false;
	jit__place(place->jit, addr, place);
	return true;
}

static u32 machine__find_in_perf_maps(const struct machine *machine, const struct space *space,
				      u64 addr, struct symbol *symbol)
{
	for (struct when forked; space && space->perf_map != NO_ID;
	     space = machine__ancestor(machine, HERITAGE_PERF_MAPS, space, addr, &forked)) {
		if (dso__find_symbol(machine->dsos.items[space->perf_map], addr, symbol))
			return space->perf_map;
	}
	return NO_ID;
}

/*
 * After the tear in a dump, code that only the map lists may have replaced the dump's. V8 often
 * replaces code with as much again, and is known to spell a name alike in both files.
 */
static bool machine__is_superseded(const struct machine *machine, const struct space *space,
				   u64 addr, u64 time, struct place *place)
{
	const struct jitdump *dump = dso_jitdump__dump(place->jit->dso);
	const struct jit_load *load =
		&dump->loads.items[place->jit->births.items[place->birth].value];
	u64 tear = place->jit->tear;
	struct symbol symbol;

	if (!place->jit->lags || place->jit->clock == JIT_CLOCK_UNKNOWN ||
	    (place->mapping && !place->mapping->anonymous))
		return false;
	if (time <= tear) {
		place->valid.last_time = min(place->valid.last_time, tear);
		return false;
	}
	place->valid.first_time = max(place->valid.first_time, tear + 1);
	return machine__find_in_perf_maps(machine, space, addr, &symbol) != NO_ID &&
	       (symbol.start != load->addr || symbol.end != load->addr + load->size ||
		(dump->is_v8 && strcmp(symbol.name, jitdump__function(dump, load).name)));
}

/*
 * A perf map names what a mapped file does not. But it has no times, so in a program or a plain
 * library its line counts only if it cannot be about other code that had the address. Beside a
 * jitdump the map is rarely needed, and is not read for those.
 */
static u32 machine__find_over_file(const struct machine *machine, const struct space *space,
				   u64 addr, struct place *place)
{
	const struct mapping *mapping = place->mapping;
	enum dso_status status;
	struct symbol symbol;
	struct dso *file;
	u32 map;

	if (mapping->dso == NO_ID || (!mapping->foreign && space->jits.nr))
		return NO_ID;
	map = machine__find_in_perf_maps(machine, space, addr, &symbol);
	if (map == NO_ID || (!mapping->foreign && space__ever_has_foreign_code(space, addr)))
		return NO_ID;
	file = machine->dsos.items[mapping->dso];
	if (dso__find_symbol(file, addr + mapping->bias, &symbol) && !symbol.is_made_up)
		return NO_ID;
	status = dso__load(file);
	place->overlays_file = status == DSO_OK || status == DSO_STRIPPED;
	return map;
}

static void machine__locate_past_text(const struct machine *machine, u64 addr, struct place *place)
{
	const struct kernel *host = machine->kernels.items;
	struct symbol symbol;

	if (host->dso != NO_ID && addr - host->start < KERNEL_IMAGE_REACH &&
	    dso__find_symbol(machine->dsos.items[host->dso], addr, &symbol))
		place->dso = host->dso;
}

void machine__locate(const struct machine *machine, u32 index, u64 addr, struct when when,
		     struct place *place)
{
	const struct space *space = index == NO_ID ? NULL : &machine->spaces.items[index];
	const struct mapping *mapping;
	struct symbol symbol;

	*place = (struct place){ .dso = NO_ID, .offset = addr, .valid = ALWAYS };
	if (!space)
		return;
	mapping = place->mapping =
		machine__find_mapping(machine, space, addr, when.moment, &place->valid);

	if (space->perf_map != NO_ID) {
		if (machine__locate_jit(machine, space, addr, when.time, place) &&
		    !machine__is_superseded(machine, space, addr, when.time, place))
			return;
		place->jit = NULL;
		place->offset = addr;
		place->dso = !mapping || mapping->anonymous ?
				     machine__find_in_perf_maps(machine, space, addr, &symbol) :
				     machine__find_over_file(machine, space, addr, place);
		if (place->dso != NO_ID)
			return;
	}
	if (mapping && mapping->dso != NO_ID) {
		place->dso = mapping->dso;
		place->offset = addr + mapping->bias;
	} else if (!mapping && index == HOST_KERNEL_SPACE) {
		machine__locate_past_text(machine, addr, place);
	}
}
