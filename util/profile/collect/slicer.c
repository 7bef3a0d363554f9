// SPDX-License-Identifier: GPL-2.0-only
#include "profile/collect/slicer.h"

#define OPEN_SUM_BITS 14

/* Samples of one row and slice, which are counted here until another needs the place. */
struct open_sum {
	u32 context, frame, stack, row;
	u16 slice, count;
	u64 period;
};

struct slicer {
	struct profile *profile;
	struct slice_log log;
	struct open_sum open_sums[BIT(OPEN_SUM_BITS)];
};

static void slicer__close_sum(struct slicer *slicer, const struct open_sum *sum)
{
	struct row *row;

	if (!sum->count && !sum->period)
		return;
	row = &slicer->profile->rows.items[sum->row];
	row->period += sum->period;
	row->count += sum->count;
	slice_log__add(&slicer->log, sum->slice,
		       (struct slice_sum){ sum->row, sum->period, sum->count });
}

/* Returns the row. */
static inline u32 slicer__add_to_sum(struct slicer *slicer, const struct row *key, u32 slice,
				     u64 period)
{
	u64 hash = (id_pair(key->context, key->stack) + key->frame * UINT64_C(0x9e3779b1)) *
		   UINT64_C(0x9e3779b97f4a7c15);
	struct open_sum *sum = &slicer->open_sums[hash >> (64 - OPEN_SUM_BITS)];

	if (sum->stack != key->stack || sum->context != key->context || sum->frame != key->frame ||
	    sum->slice != slice || !sum->count || sum->count == UINT16_MAX) {
		slicer__close_sum(slicer, sum);
		*sum = (struct open_sum){ .context = key->context,
					  .frame = key->frame,
					  .stack = key->stack,
					  .row = intern__id(&slicer->profile->rows, key,
							    ROW_KEY_SIZE),
					  .slice = slice };
	}
	sum->period += period;
	sum->count++;
	return sum->row;
}

static void slicer__add_span(struct slicer *slicer, u32 context, u32 row, u64 time, u64 period)
{
	const struct evsel *evsels = slicer->profile->session->recording.evsels.items;

	span_log__add(&slicer->log.spans, &evsels[slicer->profile->contexts.items[context].evsel],
		      row, time, period);
}

/* The last stretch of time up to @end that --time lets through. */
static struct time_range slicer__admitted_before(const struct slicer *slicer, u64 end)
{
	const struct profile_options *options = &slicer->profile->options;
	struct time_range latest = { 0, 0 };

	for (size_t i = 0; i < options->nr_times; i++) {
		const struct time_range *range = &options->times[i];

		if (range->first < end && min(range->last, end) > latest.last)
			latest = (struct time_range){ range->first, min(range->last, end) };
	}
	return latest.first < latest.last ? latest : (struct time_range){ 0, end };
}

void slicer__spread(struct slicer *slicer, const struct row *key, u64 end, u64 period)
{
	u32 row = NO_ID;

	for (u64 left = period, part; left; left -= part) {
		struct time_range range = slicer__admitted_before(slicer, end);
		u64 length = range.first ? min(left, range.last - range.first) : left;
		u32 slice;

		part = slice_log__last_part(&slicer->log, range.last, length, &slice);
		if (left == period)
			row = slicer__add_to_sum(slicer, key, slice, part);
		else
			slicer__close_sum(
				slicer,
				&(struct open_sum){ .row = row, .slice = slice, .period = part });
		if (left == period || range.last != end)
			slicer__add_span(slicer, key->context, row, range.last, length);
		end = range.last - min(part, range.last);
	}
}

u32 slicer__add(struct slicer *slicer, const struct row *key, u64 time, u64 period)
{
	u32 row = slicer__add_to_sum(slicer, key, slice_log__slice_of(&slicer->log, time), period);

	slicer__add_span(slicer, key->context, row, time, period);
	return row;
}

/* How many samples would count if they were spread evenly over time. */
static u64 profile__expected_samples(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	u64 nr = recording->counts[PERF_RECORD_SAMPLE];
	u64 duration = recording->last_time - recording->first_time;
	double share = 0;

	if (!profile->options.nr_times || !duration)
		return nr;
	for (size_t i = 0; i < profile->options.nr_times; i++) {
		u64 first = max(profile->options.times[i].first, recording->first_time);
		u64 last = min(profile->options.times[i].last, recording->last_time);

		share += (double)(max(first, last) - first) / (double)duration;
	}
	return share < 1 ? (u64)(share * (double)nr) : nr;
}

struct slicer *slicer__new(struct profile *profile)
{
	struct slicer *slicer = xcalloc(1, sizeof(*slicer));

	slicer->profile = profile;
	slice_log__init(&slicer->log, &profile->session->recording, profile->options.nr_slices,
			profile__expected_samples(profile));
	return slicer;
}

void slicer__finish(struct slicer *slicer, struct slice_log *log)
{
	for (size_t i = 0; i < ARRAY_SIZE(slicer->open_sums); i++)
		slicer__close_sum(slicer, &slicer->open_sums[i]);
	*log = slicer->log;
	free(slicer);
}
