// SPDX-License-Identifier: GPL-2.0-only
/* Writes the records to the slice, counts its samples, and marks where rounds end. */
#include "base/clock.h"
#include "record/slice.h"
#include "record/stages/table.h"
#include "record/wall/wall.h"

/* Stack dumps make rounds short, but their call chains are too little to be worth a write each. */
#define UNWOUND_FLUSH_NS (90 * NSEC_PER_MSEC)

struct file_stage {
	struct stage stage;
	struct slice *slice; /* NULL between slices */
	bool wrote_in_round, owes_round;
	u64 flushed_at; /* by the monotonic clock */
};

static struct file_stage *to_file_stage(struct stage *stage)
{
	return container_of(stage, struct file_stage, stage);
}

static int file_stage__begin_slice(struct stage *stage, struct slice *slice,
				   struct error *err __maybe_unused)
{
	to_file_stage(stage)->slice = slice;
	to_file_stage(stage)->wrote_in_round = false;
	return 0;
}

static void count_samples(const struct recording *layout, struct span records,
			  struct slice_totals *totals)
{
	struct record record;
	struct sample sample;

	while (records__next(&records, &record)) {
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		totals->samples++;
		if (!recording__decode(layout, &record, &sample) || !sample.time)
			continue;
		totals->first_time = min(totals->first_time ?: sample.time, sample.time);
		totals->last_time = max(totals->last_time, sample.time);
	}
}

static struct span file_stage__process(struct stage *stage, struct span records)
{
	struct file_stage *self = to_file_stage(stage);

	if (!self->slice)
		return records;
	count_samples(stage->layout, records, &self->slice->totals);
	writer__write(&self->slice->writer, records.data, records.size);
	self->wrote_in_round = true;
	return records;
}

static void file_stage__flush_when_due(struct file_stage *self)
{
	u64 now = clock__now_ns();

	if (self->stage.ctx->options->unwind_now && !self->slice->file.pipe &&
	    now < self->flushed_at + UNWOUND_FLUSH_NS)
		return;
	writer__flush_soon(&self->slice->writer);
	self->flushed_at = now;
}

static int file_stage__end_round(struct stage *stage, struct error *err)
{
	struct file_stage *self = to_file_stage(stage);
	struct slice *slice = self->slice;

	/* With --wall, samples are written in batches, each of which is a round to the reader. */
	if (!slice || (stage->ctx->wall && !wall__is_settled(stage->ctx->wall)))
		return 0;
	/* The end of a round promises that no much older sample will follow. */
	if ((self->wrote_in_round || self->owes_round) && !stage->ctx->options->overwrite)
		writer__finish_round(&slice->writer);
	file_stage__flush_when_due(self);
	/* A pipe's reader holds a round's records back until it has seen the next round end. */
	self->owes_round = slice->file.pipe && self->wrote_in_round;
	self->wrote_in_round = false;
	return stage->ctx->options->is_background ? 0 : slice__check(slice, err);
}

static int file_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				 struct error *err __maybe_unused)
{
	to_file_stage(stage)->slice = NULL;
	return 0;
}

const struct stage_ops file_stage = {
	.name = "file",
	.size = sizeof(struct file_stage),
	.is_wanted = record_options__have_output,
	.begin_slice = file_stage__begin_slice,
	.process = file_stage__process,
	.end_round = file_stage__end_round,
	.end_slice = file_stage__end_slice,
};
