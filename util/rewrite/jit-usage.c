// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/jit-usage.h"

#include <elf.h>

#include "base/parallel.h"
#include "object/dso/dso-jitdump.h"
#include "profile/walker.h"

/*
 * Stack words and registers are looked up only if they point into such a granule that has JIT
 * code.
 */
#define GRANULE_BITS   16
#define FUNCTION_ALIGN 4

struct sighting {
	u32 jit, load; /* NO_ID for other code */
	u64 last;      /* as in struct jit_usage */
};

struct seeker {
	struct walker walker;
	struct frame_table table;
	INTERN(struct jit_use) uses;
	VEC(struct sighting) sightings; /* by frame */
};

struct search {
	struct jit_usage *usage;
	const struct session *session;
	struct u64map granules;
	struct seeker *seekers[MAX_WORKERS];
};

static void seeker__observe(void *ctx, u32 space, u32 frame, const struct place *place)
{
	struct seeker *seeker = ctx;
	struct jit_use use = { .birth = place->birth,
			       .space = space,
			       .mapping_moment = place->mapping ? place->mapping->moment : 0 };

	if (frame == seeker->sightings.nr)
		vec__push(&seeker->sightings,
			  (struct sighting){ .jit = NO_ID, .load = NO_ID, .last = 1 });
	if (!place->jit)
		return;
	use.jit = place->jit - seeker->walker.session->machine.jits.items;
	(void)intern__id(&seeker->uses, &use, sizeof(use));
	seeker->sightings.items[frame].jit = use.jit;
	seeker->sightings.items[frame].load = place->jit->births.items[place->birth].value;
}

static void seeker__see(struct seeker *seeker, u32 frame)
{
	u64 *last = &seeker->sightings.items[frame].last;

	*last = max(*last, seeker->walker.when.time + 1);
}

/* Another unwinder may get further than ours. What it finds is needed, but not known to be live. */
static void search__scan(const struct search *search, struct seeker *seeker, struct span words,
			 size_t width, bool swap)
{
	for (size_t offset = 0; offset + width <= words.size; offset += width) {
		u64 word = width == sizeof(u32) ? load_u32(words.data + offset, swap) :
						  load_u64(words.data + offset, swap);

		if (word && u64map__get(&search->granules, word >> GRANULE_BITS) != NO_ID)
			walker__frame(&seeker->walker, PERF_RECORD_MISC_USER, word - 1);
	}
}

/* On AArch64 upstream takes any link register in JIT code for a caller, even without a dump. */
static void search__scan_user_state(const struct search *search, struct seeker *seeker,
				    const struct evsel *evsel, const struct sample *sample)
{
	size_t width = sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(u32) : sizeof(u64);
	struct span registers = { sample->user_regs.values,
				  __builtin_popcountll(evsel->attr.sample_regs_user) *
					  sizeof(u64) };

	search__scan(search, seeker, sample->stack, width, sample->swap);
	if (registers.data && search->session->recording.env.machine == EM_AARCH64)
		search__scan(search, seeker, registers, sizeof(u64), sample->swap);
}

static void search__chunk(void *ctx, unsigned int worker, size_t index)
{
	struct search *search = ctx;
	const struct recording *recording = &search->session->recording;
	const struct chunk *chunk = &recording->chunks.items[index];
	struct seeker *seeker = search->seekers[worker];
	struct record record;

	if (!seeker) {
		seeker = search->seekers[worker] = xcalloc(1, sizeof(*seeker));
		seeker->table = (struct frame_table){ .observe = seeker__observe, .ctx = seeker };
		walker__init(&seeker->walker, search->session, &seeker->table, UNWIND_ROWS,
			     MAX_STACK_DEPTH);
	}
	for (u64 position = chunk->start; position < chunk->end;
	     position += record__extent(&record)) {
		const struct evsel *evsel;
		struct sample sample;

		record = recording__record(recording, position);
		evsel = record.type == PERF_RECORD_SAMPLE ?
				recording__decode(recording, &record, &sample) :
				NULL;
		if (!evsel)
			continue;
		walker__begin(&seeker->walker, &sample, position);
		if (record__cpumode(&record) == PERF_RECORD_MISC_USER)
			seeker__see(seeker, walker__frame(&seeker->walker, PERF_RECORD_MISC_USER,
							  sample.ip));
		walker__walk(&seeker->walker, evsel, &sample);
		for (size_t i = 0; i < seeker->walker.depth; i++) {
			const struct step *step = &seeker->walker.steps[i];

			seeker__see(seeker, step->frame);
			/* perf names a return address itself, which may be where the next function
			 * starts. */
			if (i && step->addr % FUNCTION_ALIGN == 0)
				walker__frame(&seeker->walker, step->cpumode, step->addr);
		}
		for (size_t i = 0; i < sample.branches.nr; i++) {
			seeker__see(seeker, walker__frame(&seeker->walker, PERF_RECORD_MISC_USER,
							  sample__branch(&sample, i).from));
			seeker__see(seeker, walker__frame(&seeker->walker, PERF_RECORD_MISC_USER,
							  sample__branch(&sample, i).to));
		}
		search__scan_user_state(search, seeker, evsel, &sample);
	}
	recording__release_in_turn(recording, chunk);
}

static void search__find_granules(struct search *search)
{
	vec__for_each(jit, &search->session->machine.jits) {
		vec__for_each(range, &jit->timeline.ranges) {
			for (u64 granule = range->start >> GRANULE_BITS;
			     granule <= range->end >> GRANULE_BITS; granule++)
				*u64map__slot(&search->granules, granule) = 1;
		}
	}
}

static void search__join(struct search *search, struct seeker *seeker)
{
	vec__for_each(sighting, &seeker->sightings) {
		u64 *last = sighting->jit == NO_ID ?
				    NULL :
				    &search->usage->last_used[sighting->jit][sighting->load];

		if (last)
			*last = max(*last, sighting->last);
	}
	vec__for_each(use, &seeker->uses)
		(void)intern__id(&search->usage->uses, use, sizeof(*use));
	walker__exit(&seeker->walker);
	frame_table__exit(&seeker->table);
	intern__exit(&seeker->uses);
	vec__exit(&seeker->sightings);
	free(seeker);
}

void jit_usage__find(struct jit_usage *usage, const struct session *session)
{
	struct search search = { .usage = usage, .session = session };
	bool has_user_state = false;

	*usage = (struct jit_usage){ .nr_jits = session->machine.jits.nr };
	usage->last_used = xcalloc(usage->nr_jits, sizeof(*usage->last_used));
	for (size_t i = 0; i < usage->nr_jits; i++)
		usage->last_used[i] =
			xcalloc(session->machine.jits.items[i].births.nr, sizeof(u64));
	vec__for_each(evsel, &session->recording.evsels)
		has_user_state |= evsel__has_user_stack(evsel) || evsel->attr.sample_regs_user;
	if (has_user_state)
		search__find_granules(&search);

	parallel__for(parallel__workers(), usage->nr_jits ? session->recording.chunks.nr : 0,
		      search__chunk, &search);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		if (search.seekers[i])
			search__join(&search, search.seekers[i]);
	}
	u64map__exit(&search.granules);
}

void jit_usage__exit(struct jit_usage *usage)
{
	for (size_t i = 0; i < usage->nr_jits; i++)
		free(usage->last_used[i]);
	free(usage->last_used);
	intern__exit(&usage->uses);
}
