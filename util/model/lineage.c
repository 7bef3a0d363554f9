// SPDX-License-Identifier: GPL-2.0-only
#include "model/lineage.h"

#include "format/perf-map.h"
#include "model/machine.h"

/* A shorter chain is as quick to walk as to search. */
#define MIN_GENERATIONS 32

/* The addresses of one kind that a chain's generations have, the oldest generation's first. */
struct estate {
	struct timeline timeline;
	u32_vec heirs; /* by range: the next space in the chain after the one that has it */
};

struct fork_chain {
	u32 first; /* a space */
	struct estate estates[NR_HERITAGES];
};

struct generation {
	u32 chain;			/* NO_ID unless it is in a long one */
	u32 nr_inherited[NR_HERITAGES]; /* how many of each estate's ranges are its ancestors' */
};

/* Where a space is in the tree of forks. */
struct kin {
	u32 nr_descendants;
	u32 heir;   /* the child that has the most, or NO_ID */
	u32 length; /* how many heirs follow it */
};

void lineage__exit(struct lineage *lineage)
{
	vec__for_each(chain, &lineage->chains) {
		for (size_t kind = 0; kind < NR_HERITAGES; kind++) {
			timeline__exit(&chain->estates[kind].timeline);
			vec__exit(&chain->estates[kind].heirs);
		}
	}
	vec__exit(&lineage->chains);
	vec__exit(&lineage->generations);
}

/* By space; to be freed. A space comes after the one that it was forked from. */
static struct kin *machine__find_kin(const struct machine *machine)
{
	struct kin *kin = xcalloc(machine->spaces.nr, sizeof(*kin));

	for (size_t i = 0; i < machine->spaces.nr; i++)
		kin[i].heir = NO_ID;
	for (size_t i = machine->spaces.nr; i--;) {
		u32 index = machine->spaces.items[i].parent;
		struct kin *parent;

		if (index == NO_ID)
			continue;
		parent = &kin[index];
		parent->nr_descendants += kin[i].nr_descendants + 1;
		if (parent->heir == NO_ID ||
		    kin[i].nr_descendants > kin[parent->heir].nr_descendants) {
			parent->heir = i;
			parent->length = kin[i].length + 1;
		}
	}
	return kin;
}

static void estate__add(struct estate *estate, struct range range, u32 heir)
{
	timeline__add(&estate->timeline, range.start, range.end);
	vec__push(&estate->heirs, heir);
}

static void estate__add_perf_map(struct estate *estate, struct dso *dso, u32 heir)
{
	struct dso_file files[DSO_MAX_FILES];
	struct perf_map map = { 0 };

	if (!dso__files(dso, files))
		return;
	perf_map__parse(&map, files->bytes);
	vec__for_each(entry, &map.entries)
		estate__add(estate, (struct range){ entry->start, entry->end }, heir);
	perf_map__exit(&map);
}

static void fork_chain__add_mappings(struct fork_chain *chain, const struct machine *machine,
				     const struct space *space, u32 heir)
{
	size_t nr = vec__count_at_most(&space->mappings, moment,
				       machine->spaces.items[heir].born.moment);

	for (size_t i = 0; i < nr; i++)
		estate__add(&chain->estates[HERITAGE_MAPPINGS], space->timeline.ranges.items[i],
			    heir);
}

static void fork_chain__add_code(struct fork_chain *chain, const struct machine *machine,
				 const struct space *space, u32 heir)
{
	struct estate *maps = &chain->estates[HERITAGE_PERF_MAPS];

	vec__for_each(index, &space->jits) {
		vec__for_each(range, &machine->jits.items[*index].timeline.ranges)
			estate__add(&chain->estates[HERITAGE_JITDUMPS], *range, heir);
	}
	if (space->perf_map != NO_ID)
		estate__add_perf_map(maps, machine->dsos.items[space->perf_map], heir);
	else
		estate__add(maps, (struct range){ 0, UINT64_MAX }, heir);
}

static void lineage__add_chain(struct lineage *lineage, const struct machine *machine,
			       const struct kin *kin, u32 first)
{
	struct fork_chain *chain = vec__add(&lineage->chains);

	chain->first = first;
	for (u32 index = first; index != NO_ID; index = kin[index].heir) {
		struct generation *generation = &lineage->generations.items[index];
		const struct space *space = &machine->spaces.items[index];

		generation->chain = lineage->chains.nr - 1;
		for (size_t kind = 0; kind < NR_HERITAGES; kind++)
			generation->nr_inherited[kind] = chain->estates[kind].heirs.nr;
		if (kin[index].heir == NO_ID)
			break;
		fork_chain__add_mappings(chain, machine, space, kin[index].heir);
		if (lineage->has_code)
			fork_chain__add_code(chain, machine, space, kin[index].heir);
	}
	for (size_t kind = 0; kind < NR_HERITAGES; kind++)
		timeline__index(&chain->estates[kind].timeline);
}

void lineage__update(struct lineage *lineage, const struct machine *machine)
{
	size_t known = lineage->generations.nr, nr = machine->spaces.nr;
	struct kin *kin;

	/* What was mapped before a fork stays so, but jitdumps and perf maps may have grown. */
	lineage->has_code = false;
	if (nr <= known + known / 8 + MIN_GENERATIONS)
		return;
	lineage__exit(lineage);
	lineage->has_code = !machine->options.live;
	for (size_t i = 0; i < nr; i++)
		vec__push(&lineage->generations, (struct generation){ .chain = NO_ID });
	kin = machine__find_kin(machine);
	for (size_t i = 0; i < nr; i++) {
		if (kin[i].length >= MIN_GENERATIONS &&
		    lineage->generations.items[i].chain == NO_ID)
			lineage__add_chain(lineage, machine, kin, i);
	}
	free(kin);
}

u32 lineage__skip(const struct lineage *lineage, enum heritage kind, u32 space, u64 addr)
{
	const struct generation *generation;
	const struct fork_chain *chain;
	u32 range, next;

	if (space >= lineage->generations.nr || (kind != HERITAGE_MAPPINGS && !lineage->has_code))
		return space;
	generation = &lineage->generations.items[space];
	if (generation->chain == NO_ID)
		return space;
	chain = &lineage->chains.items[generation->chain];
	range = timeline__find(&chain->estates[kind].timeline, addr, generation->nr_inherited[kind],
			       &next);
	return range == NO_ID ? chain->first : chain->estates[kind].heirs.items[range];
}
