// SPDX-License-Identifier: GPL-2.0-only
/*
 * The frames of interpreters. The first stage shows the capture each process, and announces its
 * frame dump. The second, which comes after stacks are unwound, puts the frames into the samples.
 */
#include "record/interpreted/capture.h"
#include "record/interpreted/sample-edit.h"
#include "record/stages/table.h"

struct interpreters_stage {
	struct stage stage;
	bool has_caught_up; /* in this round */
	struct buf marker;
};

static int interpreters_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	capture__start(stage->ctx->capture, stage->layout);
	return 0;
}

/* Leaves in ->marker what has to come before @record, if anything. */
static void interpreters_stage__note(struct interpreters_stage *self, const struct record *record)
{
	const struct stage_context *ctx = self->stage.ctx;
	const struct reading *reading;
	const struct evsel *evsel = NULL;
	struct sample sample;

	self->marker.len = 0;
	if (record__tells_of_task(record))
		capture__note(ctx->capture, record);
	if (record->type == PERF_RECORD_SAMPLE && !self->has_caught_up) {
		capture__catch_up(ctx->capture);
		self->has_caught_up = true;
	}
	reading = stage__find_reading(&self->stage, record, &sample, &evsel);
	/* A snapshot shows the first sample of each thread, and has no other to make up for it. */
	if (!reading && evsel && ctx->options->snapshot)
		reading = capture__read_missed(ctx->capture, evsel, &sample);
	if (!reading || reading->process->is_announced)
		return;
	reading->process->is_announced = true;
	mmap_record__encode(&reading->process->functions.dump.marker, evsel, &sample,
			    &self->marker);
}

static struct span interpreters_stage__process(struct stage *stage, struct span records)
{
	struct interpreters_stage *self = container_of(stage, struct interpreters_stage, stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		interpreters_stage__note(self, &record);
		if (self->marker.len)
			records = stage__insert(stage, records, &record, buf__span(&self->marker));
	}
	return records;
}

static int interpreters_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	container_of(stage, struct interpreters_stage, stage)->has_caught_up = false;
	capture__end_round(stage->ctx->capture);
	return 0;
}

static void interpreters_stage__exit(struct stage *stage)
{
	buf__exit(&container_of(stage, struct interpreters_stage, stage)->marker);
}

const struct stage_ops interpreters_stage = {
	.name = "interpreters",
	.size = sizeof(struct interpreters_stage),
	.is_wanted = record_options__want_lang_frames,
	.start = interpreters_stage__start,
	.process = interpreters_stage__process,
	.end_round = interpreters_stage__end_round,
	.exit = interpreters_stage__exit,
};

struct lang_frames_stage {
	struct stage stage;
	struct sample_editor editor;
	struct buf out;
};

static struct span lang_frames_stage__process(struct stage *stage, struct span records)
{
	struct lang_frames_stage *self = container_of(stage, struct lang_frames_stage, stage);
	struct capture *capture = stage->ctx->capture;
	struct record record;
	struct sample sample;
	struct sample_edit edit = { .record = &record,
				    .sample = &sample,
				    .generated = capture__generated_code(capture) };

	if (!capture__is_on(capture))
		return records;
	self->out.len = 0;
	while (records__next(&records, &record)) {
		struct reading *reading = stage__find_reading(stage, &record, &sample, &edit.evsel);

		edit.reading = reading;
		if (reading && reading->process->is_announced)
			sample_editor__edit(&self->editor, &edit, &self->out);
		else
			buf__add(&self->out, record.data, record.size);
		if (reading)
			readings__remove(capture__readings(capture), reading);
	}
	return buf__span(&self->out);
}

/* The description can be many times as large as a round. */
static void lang_frames_stage__describe(struct stage *stage)
{
	buf__exit(&container_of(stage, struct lang_frames_stage, stage)->out);
}

static void lang_frames_stage__complete(struct stage *stage)
{
	const struct sample_editor *editor =
		&container_of(stage, struct lang_frames_stage, stage)->editor;
	const char *why_no_bpf = capture__why_no_bpf(stage->ctx->capture);
	u64 losses = capture__losses(stage->ctx->capture);
	struct diag *diag = stage->ctx->diag;

	if (losses)
		diag__warn(
			diag,
			"%" PRIu64
			" samples lack an interpreter's frames, since a buffer was full; sample less often, with -F or -c",
			losses);
	if (!editor->nr_edited || stage->ctx->options->snapshot)
		return;
	diag__debug(diag, "%" PRIu64 " samples have an interpreter's frames", editor->nr_edited);
	if (why_no_bpf && editor->nr_unmatched * 20 > editor->nr_edited)
		diag__note(
			diag,
			"%.0f%% of the interpreters' stacks were read too late to keep their native frames; BPF would be in time, but %s",
			100.0 * (double)editor->nr_unmatched / (double)editor->nr_edited,
			why_no_bpf);
	if (editor->nr_without_callers * 20 > editor->nr_edited &&
	    !evlist__samples(stage->ctx->events, PERF_SAMPLE_STACK_USER))
		diag__note(
			diag,
			"an interpreter keeps no frame pointers; for the C frames between its own, add --call-graph dwarf");
}

static void lang_frames_stage__exit(struct stage *stage)
{
	struct lang_frames_stage *self = container_of(stage, struct lang_frames_stage, stage);

	sample_editor__exit(&self->editor);
	buf__exit(&self->out);
}

const struct stage_ops lang_frames_stage = {
	.name = "lang-frames",
	.size = sizeof(struct lang_frames_stage),
	.is_wanted = record_options__want_lang_frames,
	.describe = lang_frames_stage__describe,
	.process = lang_frames_stage__process,
	.complete = lang_frames_stage__complete,
	.exit = lang_frames_stage__exit,
};
