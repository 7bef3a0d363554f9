// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a process puts a copy of a file's text over that text, this writes a mapping of the file in
 * the place of the kernel's record. So no reader, and no later stage, takes it for generated code.
 * record/synthesize.c does the same for text that was moved before the recording.
 */
#include <limits.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "format/jitdump.h"
#include "host/moved-text.h"
#include "live/census.h"
#include "record/stages/table.h"

/* Of the files that were at an address, only the latest few are tried. */
#define MAX_TRIALS 4
/* Memory that is still blank is looked at again in every round, for a while. */
#define MAX_BLANKS    64
#define BLANK_NS      (2 * NSEC_PER_SEC)
#define BLANK_TICK_MS 10

struct blank {
	struct buf record;
	s32 pid;
	struct range range;
	u64 deadline; /* by the monotonic clock */
};

struct moved_text_stage {
	struct stage stage;
	struct census texts; /* it is told only of files' code, and of what is known to cover it */
	VEC(struct blank) blanks;
	struct buf out;
};

static struct moved_text_stage *to_moved_text_stage(struct stage *stage)
{
	return container_of(stage, struct moved_text_stage, stage);
}

static void moved_text_stage__cover(struct moved_text_stage *self, s32 pid, struct range range)
{
	const struct mmap_record cover = { .pid = pid,
					   .tid = pid,
					   .start = range.start,
					   .size = range.end - range.start,
					   .cpumode = PERF_RECORD_MISC_USER,
					   .path = "//anon" };
	struct buf bytes = { 0 };
	struct record record;

	mmap_record__encode(&cover, self->stage.layout->evsels.items, &(struct sample){ 0 },
			    &bytes);
	record = record__at((const u8 *)bytes.data, false);
	census__note(&self->texts, self->stage.layout, &record);
	buf__exit(&bytes);
}

/* Puts @parts into ->out, as records like @model but with this @time, unless that is 0. */
static void moved_text_stage__encode(struct moved_text_stage *self, const mmap_records *parts,
				     const struct record *model, u64 time)
{
	struct sample id;
	const struct evsel *evsel = recording__decode(self->stage.layout, model, &id);

	self->out.len = 0;
	if (!evsel)
		return;
	id.time = time ?: id.time;
	vec__for_each(part, parts)
		mmap_record__encode(part, evsel, &id, &self->out);
}

/* For TEXT_MOVED, ->out has what stands for @record. */
static enum text_verdict moved_text_stage__judge(struct moved_text_stage *self,
						 const struct record *record, u64 time)
{
	struct mmap_record copy, original;
	struct text_suspect suspect = { .copy = &copy, .original = &original };
	enum text_verdict verdict = TEXT_OTHER;
	struct range range, refuted = { 0 };
	mmap_records parts = { 0 };
	size_t cursor = 0;

	mmap_record__decode(record, &copy);
	range = range__from(copy.start, copy.size);
	for (int i = 0; i < MAX_TRIALS && verdict != TEXT_MOVED && verdict != TEXT_BLANK &&
			census__next_mapping(&self->texts, copy.pid, range, &cursor, &original);
	     i++) {
		if (mmap_record__is_anonymous(&original) || !strcmp(original.path, copy.path))
			continue;
		suspect.root = processes__root(self->stage.ctx->processes, copy.pid);
		suspect.is_program = census__is_program(&self->texts, copy.pid, original.path);
		verdict = moved_text__judge(&suspect, &parts);
		refuted = verdict == TEXT_UNLOADED ? range__from(original.start, original.size) :
						     range;
	}
	if (verdict == TEXT_MOVED)
		moved_text_stage__encode(self, &parts, record, time);
	else if (verdict != TEXT_BLANK && refuted.end)
		moved_text_stage__cover(self, copy.pid, refuted);
	vec__exit(&parts);
	return verdict;
}

static void moved_text_stage__drop_blank(struct moved_text_stage *self, size_t index)
{
	buf__exit(&self->blanks.items[index].record);
	self->blanks.items[index] = self->blanks.items[--self->blanks.nr];
}

/* Returns whether ->out stands for @record. */
static bool moved_text_stage__mmap(struct moved_text_stage *self, const struct record *record)
{
	enum text_verdict verdict = TEXT_OTHER;
	struct mmap_record mmap;
	struct range range;

	if (mmap_record__decode(record, &mmap) || !(mmap.prot & PROT_EXEC) ||
	    jitdump__is_marker(mmap.path))
		return false;
	range = range__from(mmap.start, mmap.size);
	for (size_t i = self->blanks.nr; i--;) {
		const struct blank *blank = &self->blanks.items[i];

		if (blank->pid == mmap.pid && blank->range.start < range.end &&
		    range.start < blank->range.end)
			moved_text_stage__drop_blank(self, i);
	}
	if (mmap_record__may_hold_foreign_code(&mmap))
		verdict = moved_text_stage__judge(self, record, 0);
	if (verdict == TEXT_BLANK && self->blanks.nr < MAX_BLANKS) {
		vec__push(&self->blanks, (struct blank){ .pid = mmap.pid,
							 .range = range,
							 .deadline = clock__now_ns() + BLANK_NS });
		buf__add(&vec__last(&self->blanks)->record, record->data, record->size);
	} else if (verdict != TEXT_MOVED && mmap.path[0] == '/' &&
		   !mmap_record__is_anonymous(&mmap)) {
		census__note(&self->texts, self->stage.layout, record);
	}
	return verdict == TEXT_MOVED;
}

static struct span moved_text_stage__process(struct stage *stage, struct span records)
{
	struct moved_text_stage *self = to_moved_text_stage(stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		if (!record__tells_of_task(&record))
			continue;
		if (record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) {
			census__note(&self->texts, stage->layout, &record);
		} else if (moved_text_stage__mmap(self, &record)) {
			stage__insert(stage, records, &record, buf__span(&self->out));
			records = rest;
		}
	}
	return records;
}

static int moved_text_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct moved_text_stage *self = to_moved_text_stage(stage);

	for (size_t i = self->blanks.nr; i--;) {
		const struct blank *blank = &self->blanks.items[i];
		struct record record = record__at((const u8 *)blank->record.data, false);
		enum text_verdict verdict = moved_text_stage__judge(self, &record, stage->ctx->now);

		if (verdict == TEXT_MOVED)
			stage__emit(stage, buf__span(&self->out));
		if (verdict != TEXT_BLANK || clock__now_ns() > blank->deadline)
			moved_text_stage__drop_blank(self, i);
	}
	census__forget(&self->texts, stage->ctx->now);
	return 0;
}

static int moved_text_stage__patience(struct stage *stage)
{
	return to_moved_text_stage(stage)->blanks.nr ? BLANK_TICK_MS : INT_MAX;
}

static void moved_text_stage__exit(struct stage *stage)
{
	struct moved_text_stage *self = to_moved_text_stage(stage);

	vec__for_each(blank, &self->blanks)
		buf__exit(&blank->record);
	vec__exit(&self->blanks);
	census__exit(&self->texts);
	buf__exit(&self->out);
}

const struct stage_ops moved_text_stage = {
	.name = "moved-text",
	.size = sizeof(struct moved_text_stage),
	.process = moved_text_stage__process,
	.end_round = moved_text_stage__end_round,
	.patience = moved_text_stage__patience,
	.exit = moved_text_stage__exit,
};
