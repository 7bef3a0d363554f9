// SPDX-License-Identifier: GPL-2.0-only
/* The parallel pass over the samples: workers take a chunk at a time, and their tables are merged.
 */
#include <stdatomic.h>

#include "profile/collect/merge.h"
#include "profile/collect/worker.h"
#include "profile/parallelism.h"

/* Where one chunk's samples went. */
struct chunk_result {
	size_t first, nr;
	unsigned int worker;
};

struct collector {
	struct profile *profile;
	struct worker *workers[MAX_WORKERS];
	struct renumbering renumberings[MAX_WORKERS];
	const struct renumbering *ids[MAX_WORKERS]; /* each worker's, among those */
	struct chunk_result *results;
	atomic_bool *prepared;		   /* by dso; NULL unless they are prepared here */
	size_t nr_frames_met[MAX_WORKERS]; /* by worker, when it last looked for new dsos */
	struct gate gate;
	u16 *parallelism; /* NULL unless it is asked for */
};

/*
 * Only one thread can read a dso's tables. So whichever meets it first does that at once, while the
 * others still have samples to take.
 */
static void collector__prepare_dsos(struct collector *collector, unsigned int worker)
{
	const struct profile *own = &collector->workers[worker]->own;

	for (size_t i = collector->nr_frames_met[worker]; i < own->table.frames.nr; i++) {
		const struct frame *frame = profile__frame(own, i);
		struct dso *dso = profile__dso(own, frame->dso);

		if (dso && dso__traits(dso)->mapped_from_file && !collector->prepared[frame->dso] &&
		    !atomic_exchange(&collector->prepared[frame->dso], true))
			dso__prepare(dso, frame->offset - frame->is_return,
				     own->options.lines || own->options.inlines);
	}
	collector->nr_frames_met[worker] = own->table.frames.nr;
}

static void collector__run_chunk(void *ctx, unsigned int worker_index, size_t index)
{
	struct collector *collector = ctx;
	struct profile *profile = collector->profile;
	const struct recording *recording = &profile->session->recording;
	const struct chunk *chunk = &recording->chunks.items[index];
	struct chunk_result *result = &collector->results[index];
	struct profile_sample *first =
		profile->options.samples ? profile->samples.items + result->first : NULL;
	struct worker *worker = collector->workers[worker_index];

	if (!worker)
		worker = collector->workers[worker_index] =
			worker__new(profile, &collector->gate, collector->parallelism);
	worker->next_sample = first;
	profile->first_keys[index] = worker__take_chunk(worker, chunk);
	result->nr = first ? worker->next_sample - first : 0;
	result->worker = worker_index;
	recording__release_in_turn(recording, chunk);
	progress__advance(recording->options.progress, 1);
	if (collector->prepared)
		collector__prepare_dsos(collector, worker_index);
}

static void collector__renumber_chunk(void *ctx, unsigned int worker_index __maybe_unused,
				      size_t index)
{
	const struct collector *collector = ctx;
	const struct chunk_result *result = &collector->results[index];
	const struct renumbering *ids = collector->ids[result->worker];

	for (size_t i = 0; ids->frames.nr && i < result->nr; i++) {
		struct profile_sample *sample =
			&collector->profile->samples.items[result->first + i];

		sample->context = renumbered(&ids->contexts, sample->context);
		sample->frame = renumbered(&ids->frames, sample->frame);
		sample->stack = renumbered(&ids->stacks, sample->stack);
	}
}

/* Gives each chunk room for as many samples as it can yield. */
static void collector__reserve_samples(struct collector *collector)
{
	struct profile *profile = collector->profile;
	const struct session *session = profile->session;
	const struct recording *recording = &session->recording;
	size_t each = session->deltas.nr ? recording->evsels.nr : 1, total = profile->samples.nr;

	for (size_t i = 0; i < recording->chunks.nr; i++) {
		const struct chunk *chunk = &recording->chunks.items[i];

		collector->results[i].first = total;
		total += min(chunk->nr_samples * each, (chunk->end - chunk->start) / sizeof(u64));
	}
	if (!profile->samples.items) {
		profile->samples.items = xmalloc_large(total, sizeof(*profile->samples.items));
		profile->samples.cap = total;
	}
	vec__reserve(&profile->samples, total - profile->samples.nr);
}

static void collector__finish_samples(struct collector *collector, unsigned int nr_workers)
{
	struct profile *profile = collector->profile;
	size_t nr_chunks = profile->session->recording.chunks.nr;

	parallel__for(nr_workers, nr_chunks, collector__renumber_chunk, collector);
	for (size_t i = 0; i < nr_chunks; i++) {
		const struct chunk_result *result = &collector->results[i];

		if (result->nr && result->first != profile->samples.nr)
			memmove(profile->samples.items + profile->samples.nr,
				profile->samples.items + result->first,
				result->nr * sizeof(*profile->samples.items));
		profile->samples.nr += result->nr;
	}
}

static void collector__finish_worker(void *ctx, unsigned int worker __maybe_unused, size_t index)
{
	const struct collector *collector = ctx;

	if (collector->workers[index])
		worker__finish(collector->workers[index]);
}

static void collector__merge(struct collector *collector, unsigned int nr_workers)
{
	struct renumbering *renumberings = collector->renumberings;
	struct profile *profile = collector->profile, *parts[MAX_WORKERS];
	size_t nr = 0;

	parallel__for(nr_workers, min(nr_workers, profile->session->recording.chunks.nr),
		      collector__finish_worker, collector);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		if (!collector->workers[i])
			continue;
		collector->ids[i] = &renumberings[nr];
		parts[nr++] = &collector->workers[i]->own;
	}
	profile__merge(profile, parts, nr, renumberings);
	if (profile->options.samples)
		collector__finish_samples(collector, nr_workers);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		struct worker *worker = collector->workers[i];

		if (!worker)
			continue;
		vec__for_each(row, &worker->slices.rows)
			*row = renumbered(&collector->ids[i]->rows, *row);
		if (profile->options.nr_slices)
			vec__push(&profile->slice_logs, worker->slices);
		worker__delete(worker);
	}
	for (size_t i = 0; i < nr; i++)
		renumbering__exit(&renumberings[i]);
}

void profile__collect(struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	struct collector collector = { .profile = profile,
				       .results = xcalloc(recording->chunks.nr,
							  sizeof(struct chunk_result)) };
	unsigned int nr_workers = parallel__workers();

	if (profile->options.names_follow && nr_workers > 1 && recording->chunks.nr > 1)
		collector.prepared =
			xcalloc(profile->session->machine.dsos.nr, sizeof(*collector.prepared));
	gate__init(&collector.gate, &profile->options, profile->session);
	if (profile->options.parallelism)
		collector.parallelism = recording__count_parallelism(recording);
	profile->first_keys = xreallocarray(profile->first_keys, recording->chunks.nr,
					    sizeof(*profile->first_keys));
	if (profile->options.samples)
		collector__reserve_samples(&collector);
	progress__begin(recording->options.progress, "Processing samples", recording->chunks.nr);
	parallel__for(nr_workers, recording->chunks.nr, collector__run_chunk, &collector);
	progress__end(recording->options.progress);

	collector__merge(&collector, nr_workers);
	gate__exit(&collector.gate);
	free(collector.parallelism);
	free(collector.results);
	free(collector.prepared);
}
