// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --unwind-now: stacks are unwound as they arrive, and only call chains go on. Without that
 * option, the same is done for just the samples that are to get the frames of an interpreter or a
 * virtual machine. Without call graphs, a virtual machine's innermost frame needs a short dump too.
 */
#include "unwind/unwind.h"
#include "host/remote.h"
#include "live/live.h"
#include "record/drainer.h"
#include "record/interpreted/capture.h"
#include "record/stages/table.h"
#include "record/vms/table.h"
#include "rewrite/convert-chain.h"

/* An interpreted frame has its function within this many bytes of the stack pointer. */
#define LEAF_DUMP_SIZE 2048

struct unwind_stage {
	struct stage stage;
	struct session session;
	struct live live;
	struct chain_converter *converter; /* NULL until the session is open */
	struct batch batch;
	struct buf out;
	struct remote *remote;
	struct untouched_page last_read;
};

static struct unwind_stage *to_unwind_stage(struct stage *stage)
{
	return container_of(stage, struct unwind_stage, stage);
}

/* The kernel's frame-pointer chain goes on where a stack outruns its dump. */
static int unwind_stage__configure(struct stage *stage __maybe_unused, struct evlist *events,
				   struct error *err)
{
	if (!evlist__samples(events, PERF_SAMPLE_STACK_USER))
		return error__set(
			err, -EINVAL,
			"--unwind-now needs stack dumps; leave out --call-graph, or make it dwarf");
	evlist__for_each(event, events) {
		if (evsel__has(&event->evsel, PERF_SAMPLE_STACK_USER))
			event->evsel.attr.exclude_callchain_user = 0;
	}
	return 0;
}

static void unwind_stage__declare(struct evsel *evsel)
{
	if (evsel__has(evsel, PERF_SAMPLE_STACK_USER))
		attr__drop_user_stack(&evsel->attr);
}

static bool unwind_stage__is_all_guided(void *ctx, const struct record *record)
{
	const struct stage *stage = ctx;
	struct sample sample;

	return record->type == PERF_RECORD_SAMPLE &&
	       recording__decode(stage->layout, record, &sample) &&
	       vm_table__knows_all_code(stage->ctx->vms, sample.pid);
}

static void unwind_stage__fetch_dumps(void *ctx)
{
	const struct stage *stage = ctx;

	if (stage->ctx->drainer)
		drainer__fetch_dumps(stage->ctx->drainer);
}

static int unwind_stage__start(struct stage *stage, struct error *err)
{
	struct unwind_stage *self = to_unwind_stage(stage);
	int ret = session__open_live(
		&self->session, stage->layout,
		&(struct session_options){ .recording.diag = stage->ctx->diag }, err);

	live__init(&self->live, &self->session);
	self->live.needs_no_names = stage->ctx->vms ? unwind_stage__is_all_guided : NULL;
	self->live.excerpts.processes.fetch_dumps = unwind_stage__fetch_dumps;
	self->live.ctx = self->live.excerpts.processes.ctx = stage;
	self->live.skips_frame_dumps = true;
	if (stage->ctx->options->is_background)
		live__spare_effort(&self->live);
	self->remote = remote__new();
	self->converter = chain_converter__new(&self->session, UNWIND_ROWS);
	if (stage->ops == &unwind_leaf_stage)
		chain_converter__keep_only_leaf(self->converter);
	else if (stage->ops == &unwind_interpreted_stage)
		chain_converter__keep_layout(self->converter);
	return ret;
}

/* Returns NULL unless @record is a sample with a stack dump and a reading. */
static struct reading *unwind_stage__find_reading(const struct unwind_stage *self,
						  const struct record *record)
{
	const struct evsel *evsel;
	struct sample sample;
	struct reading *reading = stage__find_reading(&self->stage, record, &sample, &evsel);

	return reading && sample.stack.size ? reading : NULL;
}

/* Returns NULL unless @record is a sample of a virtual machine, with a stack dump. */
static const struct unwind_guide *unwind_stage__find_guide(const struct unwind_stage *self,
							   const struct record *record)
{
	struct vm_table *vms = self->stage.ctx->vms;
	struct sample sample;

	if (!vms || record->type != PERF_RECORD_SAMPLE ||
	    !recording__decode(self->stage.layout, record, &sample) || !sample.stack.size)
		return NULL;
	return vm_table__guide(vms, sample.pid, sample.time);
}

/*
 * The kernel's copy of a stack stops at a page that is not in memory. Reading such pages has the
 * kernel map its shared page of zeros there, so that the copies of later samples get past them.
 */
static void unwind_stage__read_untouched_pages(struct unwind_stage *self)
{
	struct untouched_page page = chain_converter__untouched_page(self->converter);
	__autofree u8 *bytes = NULL;

	if (!page.address ||
	    (page.pid == self->last_read.pid && page.address == self->last_read.address))
		return;
	self->last_read = page;
	bytes = xmalloc(MAX_STACK_DUMP);
	remote__look_at(self->remote, page.pid);
	remote__read_some(self->remote, page.address, bytes, MAX_STACK_DUMP);
}

/* If the drainer needs the room meanwhile, it copies the dump, and the sample is unwound again. */
static bool unwind_stage__convert_sample(struct unwind_stage *self, const struct record *sample,
					 u64 position)
{
	struct drainer *drainer = self->stage.ctx->drainer;
	size_t start = self->out.len;
	struct record original;

	if (drainer && drainer__find_original(drainer, sample, &original)) {
		if (chain_converter__convert(self->converter, &original, position, &self->out) &&
		    drainer__has_kept_originals(drainer))
			return true;
		self->out.len = start;
		drainer__fetch_dumps(drainer);
	}
	return chain_converter__convert(self->converter, sample, position, &self->out);
}

/* Returns false if @record goes on as it is. */
static bool unwind_stage__convert(struct unwind_stage *self, const struct record *record,
				  u64 position)
{
	const struct unwind_guide *guide = unwind_stage__find_guide(self, record);
	struct reading *reading = unwind_stage__find_reading(self, record);

	/* A guide remembers what it has seen, so it must not be shown a dump that may change. */
	if (guide)
		unwind_stage__fetch_dumps(&self->stage);
	chain_converter__set_guide(self->converter, guide);
	if (record->type != PERF_RECORD_SAMPLE ||
	    (!reading && !guide && !self->stage.ops->declare) ||
	    !unwind_stage__convert_sample(self, record, position))
		return false;
	unwind_stage__read_untouched_pages(self);
	if (reading && !reading->stack_pointers.nr)
		chain_converter__stack_pointers(self->converter, &reading->stack_pointers);
	return true;
}

static void unwind_stage__convert_segment(struct unwind_stage *self, size_t index)
{
	struct span all = self->session.recording.segments.items[index].bytes;
	struct record record;

	for (struct span rest = all; records__next(&rest, &record);) {
		if (!unwind_stage__convert(self, &record, POSITION(index, record.data - all.data)))
			buf__add(&self->out, record.data, record.size);
	}
}

static int unwind_stage__release(struct unwind_stage *self, struct error *err)
{
	u64 nr_machines = self->live.nr_machines;
	int ret;

	if (!self->batch.parts.nr)
		return 0;
	ret = live__feed_batch(&self->live, &self->batch, err);
	chain_converter__catch_up(self->converter, self->live.nr_machines != nr_machines);
	self->out.len = 0;
	for (size_t i = 0; !ret && i < self->session.recording.segments.nr; i++)
		unwind_stage__convert_segment(self, i);
	batch__clear(&self->batch);
	stage__emit(&self->stage, buf__span(&self->out));
	return ret;
}

static struct span unwind_stage__process(struct stage *stage, struct span records)
{
	struct unwind_stage *self = to_unwind_stage(stage);

	if (batch__is_full(&self->batch))
		unwind_stage__release(self, NULL);
	/* A shorter run has no gap, and is quicker to copy than to scan as a part of its own. */
	if (records.size >= MIN_LEFT_DUMP && stage_context__has_lent(stage->ctx, records))
		batch__borrow(&self->batch, records);
	else
		batch__copy(&self->batch, records);
	return (struct span){ 0 };
}

/* Later stages know the description by its coming before their own turn, so it cannot wait. */
static void unwind_stage__describe(struct stage *stage)
{
	struct unwind_stage *self = to_unwind_stage(stage);

	unwind_stage__release(self, NULL);
	/* It can be many times as large as a round. */
	recording__set_batch(&self->session.recording, (struct span){ 0 }, NULL);
	batch__exit(&self->batch);
	buf__exit(&self->out);
}

static int unwind_stage__end_round(struct stage *stage, struct error *err)
{
	return unwind_stage__release(to_unwind_stage(stage), err);
}

static int unwind_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				   struct error *err)
{
	struct unwind_stage *self = to_unwind_stage(stage);
	int ret = unwind_stage__release(self, err);
	u64 unwound, cut;

	chain_converter__totals(self->converter, &unwound, &cut);
	/* In the stack of an interpreter, a mark takes the place of what is lost. */
	if (stage->ctx->ending && !stage->ctx->options->is_background && cut * 100 > unwound &&
	    !stage->ctx->options->expects_interpreter && !stage->ctx->wall)
		diag__note(stage->ctx->diag, "%.2f%% of stacks ended early; report says why",
			   100.0 * (double)cut / (double)unwound);
	return ret;
}

static void unwind_stage__exit(struct stage *stage)
{
	struct unwind_stage *self = to_unwind_stage(stage);

	if (!self->converter)
		return;
	remote__delete(self->remote);
	chain_converter__delete(self->converter);
	session__close(&self->session);
	live__exit(&self->live);
	batch__exit(&self->batch);
	buf__exit(&self->out);
}

static bool unwind_stage__is_wanted(const struct record_options *options)
{
	return options->unwind_now;
}

const struct stage_ops unwind_stage = {
	.name = "unwind",
	.size = sizeof(struct unwind_stage),
	.is_wanted = unwind_stage__is_wanted,
	.configure = unwind_stage__configure,
	.declare = unwind_stage__declare,
	.start = unwind_stage__start,
	.describe = unwind_stage__describe,
	.process = unwind_stage__process,
	.end_round = unwind_stage__end_round,
	.end_slice = unwind_stage__end_slice,
	.exit = unwind_stage__exit,
};

static bool unwind_interpreted_stage__is_wanted(const struct record_options *options)
{
	return !options->unwind_now && options->callchain.mode == CALLCHAIN_DWARF &&
	       record_options__want_lang_frames(options);
}

const struct stage_ops unwind_interpreted_stage = {
	.name = "unwind-interpreted",
	.size = sizeof(struct unwind_stage),
	.is_wanted = unwind_interpreted_stage__is_wanted,
	.start = unwind_stage__start,
	.describe = unwind_stage__describe,
	.process = unwind_stage__process,
	.end_round = unwind_stage__end_round,
	.end_slice = unwind_stage__end_slice,
	.exit = unwind_stage__exit,
};

static bool unwind_leaf_stage__is_wanted(const struct record_options *options)
{
	return record_options__read_vms(options) && !callchain_options__are_on(&options->callchain);
}

static int unwind_leaf_stage__configure(struct stage *stage __maybe_unused, struct evlist *events,
					struct error *err)
{
	u64 registers;
	int ret = registers__parse(NULL, &registers, err);

	evlist__for_each(event, events) {
		struct perf_event_attr *attr = &event->evsel.attr;

		if (evsel__is_dummy(&event->evsel))
			continue;
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = registers;
		attr->sample_stack_user = LEAF_DUMP_SIZE;
	}
	return ret;
}

static void unwind_leaf_stage__declare(struct evsel *evsel)
{
	unwind_stage__declare(evsel);
	evsel->attr.sample_type &= ~(u64)PERF_SAMPLE_CALLCHAIN;
}

const struct stage_ops unwind_leaf_stage = {
	.name = "unwind-leaf",
	.size = sizeof(struct unwind_stage),
	.is_wanted = unwind_leaf_stage__is_wanted,
	.configure = unwind_leaf_stage__configure,
	.declare = unwind_leaf_stage__declare,
	.start = unwind_stage__start,
	.describe = unwind_stage__describe,
	.process = unwind_stage__process,
	.end_round = unwind_stage__end_round,
	.end_slice = unwind_stage__end_slice,
	.exit = unwind_stage__exit,
};
