// SPDX-License-Identifier: GPL-2.0-only
#include "profile/sample-iter.h"

/* A window has about this many bytes of records for each thread, within the limits that follow. */
#define BYTES_PER_WORKER  (2 << 20)
#define MAX_WINDOW_BYTES  (12 << 20)
#define MAX_WINDOW_SIZE	  (1 << 17)
#define BLOCKS_PER_WORKER 16
#define MIN_BLOCK_SIZE	  64

static size_t recording__window_size(const struct recording *recording)
{
	u64 wanted = min(parallel__workers() * BYTES_PER_WORKER, MAX_WINDOW_BYTES);
	u64 bytes = 0, nr_samples = 0;

	vec__for_each(chunk, &recording->chunks) {
		bytes += chunk->end - chunk->start;
		nr_samples += chunk->nr_samples;
	}
	if (!nr_samples)
		return MIN_BLOCK_SIZE;
	return min(max(wanted / (bytes / nr_samples), MIN_BLOCK_SIZE), MAX_WINDOW_SIZE);
}

void sample_iter__init(struct sample_iter *iter, const struct profile *profile,
		       const struct filter *filter, struct event_switch *event_switch)
{
	const struct recording *recording = &profile->session->recording;

	*iter = (struct sample_iter){ .profile = profile,
				      .filter = filter__hides_any(filter) ? filter : NULL,
				      .event_switch = event_switch,
				      .window_size = MAX_WINDOW_SIZE };
	if (profile->options.samples) {
		iter->order = profile__order_samples(profile);
		return;
	}
	iter->window_size = recording__window_size(recording);
	replay__init(&iter->replay, profile);
	time_merge__init(&iter->merge, recording, profile->first_keys);
	time_merge__next(&iter->merge, iter->window_size, &iter->ahead);
}

void sample_iter__exit(struct sample_iter *iter)
{
	vec__exit(&iter->window);
	u64map__exit(&iter->passes);
	free(iter->order);
	time_merge__exit(&iter->merge);
	merge_window__exit(&iter->current);
	merge_window__exit(&iter->ahead);
	replay__exit(&iter->replay);
	vec__for_each(block, &iter->blocks)
		sample_block__exit(block);
	vec__exit(&iter->blocks);
}

static bool sample_iter__passes(struct sample_iter *iter, const struct profile_sample *sample)
{
	const struct profile *profile = iter->profile;

	if (iter->filter) {
		u32 *known = u64map__slot(&iter->passes, id_pair(sample->context, sample->frame));

		if (*known == NO_ID)
			*known = filter__passes(iter->filter, profile, sample->context,
						sample->frame);
		if (!*known)
			return false;
	}
	return !iter->event_switch ||
	       event_switch__step(iter->event_switch,
				  profile->contexts.items[sample->context].evsel);
}

static inline void sample_iter__offer(struct sample_iter *iter, const struct profile_sample *sample,
				      const struct stack *stacks)
{
	if ((!iter->filter && !iter->event_switch) || sample_iter__passes(iter, sample))
		vec__push(&iter->window, (struct window_item){ sample, stacks });
}

static bool sample_iter__take_kept(struct sample_iter *iter)
{
	const struct profile *profile = iter->profile;
	size_t end = min(iter->next + iter->window_size, profile->samples.nr);

	if (iter->next == end)
		return false;
	for (; iter->next < end; iter->next++)
		sample_iter__offer(iter, &profile->samples.items[iter->order[iter->next].value],
				   profile->stacks.items);
	return true;
}

struct decoding {
	struct sample_iter *iter;
	size_t block_size;
};

/* The first item merges the next window, and each of the others decodes a block of this one. */
static void decoding__run(void *ctx, unsigned int worker, size_t item)
{
	const struct decoding *decoding = ctx;
	struct sample_iter *iter = decoding->iter;
	const u64_vec *positions = &iter->current.positions;
	size_t first;

	if (!item) {
		time_merge__next(&iter->merge, iter->window_size, &iter->ahead);
		return;
	}
	first = (item - 1) * decoding->block_size;
	replay__decode(&iter->replay, worker, positions->items + first,
		       min(decoding->block_size, positions->nr - first),
		       &iter->blocks.items[item - 1]);
}

static bool sample_iter__take_merged(struct sample_iter *iter)
{
	const struct recording *recording = &iter->profile->session->recording;
	struct merge_window done = iter->current;
	unsigned int workers = parallel__workers();
	struct decoding decoding = {
		.iter = iter,
		.block_size = max(iter->window_size / workers / BLOCKS_PER_WORKER, MIN_BLOCK_SIZE),
	};
	size_t nr_blocks;

	vec__for_each(chunk, &done.chunks)
		recording__release(recording, &recording->chunks.items[*chunk]);
	iter->current = iter->ahead;
	iter->ahead = done;
	nr_blocks = (iter->current.positions.nr + decoding.block_size - 1) / decoding.block_size;
	if (!nr_blocks)
		return false;
	while (iter->blocks.nr < nr_blocks)
		vec__add(&iter->blocks);
	parallel__for(min(workers, nr_blocks), 1 + nr_blocks, decoding__run, &decoding);
	for (size_t i = 0; i < nr_blocks; i++) {
		const struct sample_block *block = &iter->blocks.items[i];

		vec__for_each(sample, &block->samples)
			sample_iter__offer(iter, sample, block->stacks.items);
	}
	return true;
}

bool sample_iter__next(struct sample_iter *iter)
{
	if (iter->window.nr)
		iter->previous = *vec__last(&iter->window)->sample;
	iter->nr_before += iter->window.nr;
	iter->window.nr = 0;
	while (!iter->window.nr) {
		if (!(iter->order ? sample_iter__take_kept(iter) : sample_iter__take_merged(iter)))
			return false;
	}
	return true;
}
