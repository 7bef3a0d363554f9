// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --unwind-now: stacks are unwound as they arrive, and only call chains go on. Without that
 * option, the same is done for just the samples that are to get the frames of an interpreter or a
 * virtual machine. Without call graphs, a virtual machine's innermost frame needs a short dump too.
 */
#include "unwind/unwind.h"
#include "host/remote.h"
#include "live/live.h"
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
	struct buf batch, out;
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

static int unwind_stage__start(struct stage *stage, struct error *err)
{
	struct unwind_stage *self = to_unwind_stage(stage);
	int ret = session__open_live(
		&self->session, stage->layout,
		&(struct session_options){ .recording.diag = stage->ctx->diag }, err);

	live__init(&self->live, &self->session);
	self->live.needs_no_names = stage->ctx->vms ? unwind_stage__is_all_guided : NULL;
	self->live.ctx = stage;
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

/* Appends a sample to @out without the unused part of its stack dump, which is often most of it. */
static void add_trimmed(const struct record *record, const struct sample *sample, struct buf *out)
{
	size_t start = out->len, used = round_up(sample->stack.size, sizeof(u64));

	buf__add(out, record->data, sample->stack.data - sizeof(u64) - record->data);
	buf__u64(out, used);
	buf__add(out, sample->stack.data, used);
	buf__u64(out, sample->stack.size);
	buf__add(out, sample->user_dump_end, record->data + record->size - sample->user_dump_end);
	record__end(out, start, NULL, NULL);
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

/* Returns false if @record goes on as it is. */
static bool unwind_stage__convert(struct unwind_stage *self, const struct record *record,
				  u64 position)
{
	const struct unwind_guide *guide = unwind_stage__find_guide(self, record);
	struct reading *reading = unwind_stage__find_reading(self, record);

	chain_converter__set_guide(self->converter, guide);
	if (record->type != PERF_RECORD_SAMPLE ||
	    (!reading && !guide && !self->stage.ops->declare) ||
	    !chain_converter__convert(self->converter, record, position, &self->out))
		return false;
	unwind_stage__read_untouched_pages(self);
	if (reading && !reading->stack_pointers.nr)
		chain_converter__stack_pointers(self->converter, &reading->stack_pointers);
	return true;
}

static int unwind_stage__release(struct unwind_stage *self, struct error *err)
{
	u64 nr_machines = self->live.nr_machines;
	struct record record;
	int ret;

	if (!self->batch.len)
		return 0;
	ret = live__feed(&self->live, buf__span(&self->batch), err);
	chain_converter__catch_up(self->converter, self->live.nr_machines != nr_machines);
	self->out.len = 0;
	for (u64 position = 0; !ret && position < self->batch.len; position += record.size) {
		record = recording__record(&self->session.recording, position);
		if (!unwind_stage__convert(self, &record, position))
			buf__add(&self->out, record.data, record.size);
	}
	self->batch.len = 0;
	stage__emit(&self->stage, buf__span(&self->out));
	return ret;
}

static struct span unwind_stage__process(struct stage *stage, struct span records)
{
	struct unwind_stage *self = to_unwind_stage(stage);
	struct record record;
	struct sample sample;

	while (records__next(&records, &record)) {
		if (record.type == PERF_RECORD_SAMPLE && stage->ops->declare &&
		    recording__decode(stage->layout, &record, &sample) && sample.stack.size)
			add_trimmed(&record, &sample, &self->batch);
		else
			buf__add(&self->batch, record.data, record.size);
	}
	return (struct span){ 0 };
}

/* Later stages know the description by its coming before their own turn, so it cannot wait. */
static void unwind_stage__describe(struct stage *stage)
{
	struct unwind_stage *self = to_unwind_stage(stage);

	unwind_stage__release(self, NULL);
	/* It can be many times as large as a round. */
	recording__set_batch(&self->session.recording, (struct span){ 0 }, NULL);
	buf__exit(&self->batch);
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
	buf__exit(&self->batch);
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
