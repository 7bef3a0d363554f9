// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blocked time as samples. The kernel takes one when a thread blocks, with whatever kind of stack
 * the recording asks for. It is held back here until the wait ends, and then goes out among the
 * others, with that time, and the length of the wait as its period.
 */
#include <limits.h>

#include "base/clock.h"
#include "base/paths.h"
#include "host/look.h"
#include "record/open-waits.h"
#include "record/sample-encode.h"
#include "record/stages/probe-setup.h"
#include "record/stages/table.h"
#include "record/user-registers.h"
#include "record/wall/early-waits.h"

#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

#define TRACER_FRAMES 2
#define SWEEP_NS      (2 * NSEC_PER_SEC)

/* How a sample with those fields starts. */
struct sample_head {
	struct perf_event_header header;
	u64 id, ip, thread, time, cpu, period;
};

struct off_cpu_stage {
	struct stage stage;
	char *path;
	struct probe probe;
	struct event *event;
	struct ring_buffer *ring;
	struct open_waits waits;
	struct early_waits *early; /* until those have been added */
	u64 next_sweep;
	struct buf passed, completed;
};

static int off_cpu_stage__add_events(struct stage *stage, struct evlist *events, struct error *err)
{
	static const struct probe_options options = PROBE_DEFAULTS;
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);
	int ret;

	self->path = paths__resource("off-cpu.bpf.o");
	if (!self->path)
		return error__set(
			err, -ENOTSUP,
			"--off-cpu was left out of this build; install clang and build again");
	if (stage->ctx->options->clockid != CLOCK_MONOTONIC)
		return error__set(err, -EINVAL,
				  "--off-cpu needs the monotonic clock; leave out -k");
	ret = probe__open(&self->probe, self->path, &options, stage->ctx->diag, err);
	if (ret)
		return ret;
	ret = stage__add_output_event(stage, events, "offcpu-time", &self->event, err);
	if (ret)
		return ret;
	self->event->evsel.attr.sample_type &= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	self->event->evsel.attr.sample_type |= SAMPLE_FIELDS;
	return 0;
}

/* The call that blocked, which says more than the scheduler does; 0 for a kernel thread. */
static u64 user_address(const struct sample *sample, u64 register_mask)
{
	if (sample->user_regs.values && register_mask & BIT(IP_REGISTER))
		return sample__user_register(sample, register_mask, IP_REGISTER);
	for (size_t i = 0; i + 1 < sample->callchain.nr; i++) {
		if (words__get(sample->callchain, i, false) == PERF_CONTEXT_USER)
			return words__get(sample->callchain, i + 1, false);
	}
	return 0;
}

/* How many of the innermost frames are our own program and what calls it. */
static size_t tracer_frames(struct words chain)
{
	if (chain.nr <= TRACER_FRAMES || words__get(chain, 0, false) != PERF_CONTEXT_KERNEL)
		return 0;
	for (size_t i = 1; i <= TRACER_FRAMES; i++) {
		if (words__get(chain, i, false) >= PERF_CONTEXT_MAX)
			return 0;
	}
	return TRACER_FRAMES;
}

static void add_sample(const struct record *record, const struct sample *sample, u64 user_ip,
		       const struct off_cpu_wait *wait, struct buf *out)
{
	struct words chain = sample->callchain;
	size_t cut = tracer_frames(chain);
	const u8 *rest = chain.data + (cut ? 1 + cut : 0) * sizeof(u64);
	struct sample_head head;

	memcpy(&head, record->data, sizeof(head));
	head.time = wait->end;
	head.period = wait->end - wait->start;
	if (user_ip) {
		head.ip = user_ip;
		head.header.misc = PERF_RECORD_MISC_USER;
	}
	head.header.size -= cut * sizeof(u64);
	buf__add(out, &head, sizeof(head));
	buf__u64(out, chain.nr - cut);
	if (cut)
		buf__u64(out, PERF_CONTEXT_KERNEL);
	buf__add(out, rest, record->data + record->size - rest);
}

static void off_cpu_stage__complete(void *ctx, struct span bytes, const struct off_cpu_wait *wait)
{
	struct off_cpu_stage *self = ctx;
	const struct evsel *evsel = &self->event->evsel;
	struct record record = record__at(bytes.data, false);
	struct sample sample;

	if (!sample__decode(evsel, &record, &sample))
		add_sample(&record, &sample, user_address(&sample, evsel->attr.sample_regs_user),
			   wait, &self->completed);
}

static bool off_cpu_stage__is_blocked(void *ctx, const struct off_cpu_wait *wait)
{
	struct off_cpu_stage *self = ctx;
	u64 since;

	return !bpf_map_lookup_elem(probe__map_fd(&self->probe, "blocked"), &wait->tid, &since) &&
	       since == wait->start;
}

static void off_cpu_stage__hold(struct off_cpu_stage *self, const struct record *record)
{
	struct off_cpu_wait wait;
	struct sample sample;

	if (sample__decode(&self->event->evsel, record, &sample) || sample.raw.size < sizeof(wait))
		return;
	memcpy(&wait, sample.raw.data, sizeof(wait));
	open_waits__add_sample(&self->waits, &wait, (struct span){ record->data, record->size });
}

static int take_wait(void *ctx, void *data, size_t size __maybe_unused)
{
	struct off_cpu_stage *self = ctx;

	open_waits__add_end(&self->waits, data);
	return 0;
}

static int off_cpu_stage__start(struct stage *stage, struct error *err)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);
	int ret = stage__load_probe(stage, &self->probe, err);

	if (ret)
		return ret;
	ret = probe__connect_output(&self->probe, self->event, err);
	if (ret)
		return ret;
	self->waits = (struct open_waits){ .complete = off_cpu_stage__complete,
					   .goes_on = off_cpu_stage__is_blocked,
					   .ctx = self };
	self->ring = ring_buffer__new(probe__map_fd(&self->probe, "waits"), take_wait, self, NULL);
	if (!self->ring)
		return error__set(err, error__errno(), "--off-cpu: cannot map its buffer: %m");
	/* In a namespace, the program knows threads by other ids than /proc does. */
	if (!target__is_command(stage->ctx->target) && probes__share_our_pids())
		self->early = early_waits__new(stage);
	return probe__attach(&self->probe, err);
}

static struct span off_cpu_stage__process(struct stage *stage, struct span records)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);
	struct record record;

	self->passed.len = 0;
	while (records__next(&records, &record)) {
		if (self->early)
			early_waits__note(self->early, &record);
		if (stage__is_sample_of(stage, &record, self->event))
			off_cpu_stage__hold(self, &record);
		else
			buf__add(&self->passed, record.data, record.size);
	}
	return buf__span(&self->passed);
}

static void off_cpu_stage__emit(struct off_cpu_stage *self)
{
	stage__emit(&self->stage, buf__span(&self->completed));
	self->completed.len = 0;
}

/* The wait goes into the program's map first, so that its end cannot be missed. */
static void off_cpu_stage__add_early_wait(struct off_cpu_stage *self, pid_t pid, pid_t tid)
{
	const struct evsel *evsel = &self->event->evsel;
	struct off_cpu_wait wait = { .tid = tid, .start = self->event->switched_at };
	struct sample sample = { .id = evsel->ids.items[0],
				 .pid = pid,
				 .tid = tid,
				 .raw = { (const u8 *)&wait, sizeof(wait) } };
	int blocked = probe__map_fd(&self->probe, "blocked");
	struct buf record = { 0 };

	if (!strchr("SDTt", thread__state(pid, tid) ?: '?') ||
	    bpf_map_update_elem(blocked, &wait.tid, &wait.start, BPF_NOEXIST))
		return;
	if (early_waits__read(self->early, pid, tid, &sample) &&
	    off_cpu_stage__is_blocked(self, &wait)) {
		sample__encode(evsel, &sample, PERF_RECORD_MISC_USER, &record);
		open_waits__add_sample(&self->waits, &wait, buf__span(&record));
	}
	buf__exit(&record);
}

static void off_cpu_stage__add_early_waits(struct off_cpu_stage *self)
{
	const struct stage_context *ctx = self->stage.ctx;

	vec__for_each(thread, &ctx->target->threads)
		off_cpu_stage__add_early_wait(self, thread->pid, thread->tid);
	for (size_t i = 0; ctx->target->system_wide && i < ctx->processes->all.nr; i++) {
		const struct known_process *process = &ctx->processes->all.items[i];

		u64map__for_each(thread, &process->threads)
			off_cpu_stage__add_early_wait(self, process->pid, (pid_t)thread->key);
	}
	early_waits__delete(self->early);
	self->early = NULL;
}

static int off_cpu_stage__patience(struct stage *stage)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);

	return self->early && self->event->is_on ? 0 : INT_MAX;
}

static int off_cpu_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);
	u64 now = clock__now_ns();

	if (self->early && self->event->is_on)
		off_cpu_stage__add_early_waits(self);
	ring_buffer__consume(self->ring);
	off_cpu_stage__emit(self);
	if (now >= self->next_sweep) {
		open_waits__sweep(&self->waits);
		self->next_sweep = now + SWEEP_NS;
	}
	return 0;
}

static int off_cpu_stage__end_slice(struct stage *stage, struct slice *slice __maybe_unused,
				    struct error *err __maybe_unused)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);
	u64 lost = 0;

	if (!stage->ctx->ending) {
		ring_buffer__consume(self->ring);
		open_waits__split(&self->waits, clock__now_ns());
		off_cpu_stage__emit(self);
		return 0;
	}
	probe__detach(&self->probe);
	ring_buffer__consume(self->ring);
	open_waits__cut(&self->waits, clock__now_ns());
	off_cpu_stage__emit(self);
	bpf_map_lookup_elem(probe__map_fd(&self->probe, ".bss"), &(u32){ 0 }, &lost);
	if (lost)
		diag__warn(stage->ctx->diag,
			   "--off-cpu lost %" PRIu64 " waits to full buffers; record fewer threads",
			   lost);
	return 0;
}

static void off_cpu_stage__exit(struct stage *stage)
{
	struct off_cpu_stage *self = container_of(stage, struct off_cpu_stage, stage);

	early_waits__delete(self->early);
	ring_buffer__free(self->ring);
	probe__exit(&self->probe);
	open_waits__exit(&self->waits);
	buf__exit(&self->passed);
	buf__exit(&self->completed);
	free(self->path);
}

static bool off_cpu_stage__is_wanted(const struct record_options *options)
{
	return options->off_cpu;
}

const struct stage_ops off_cpu_stage = {
	.name = "off-cpu",
	.size = sizeof(struct off_cpu_stage),
	.needs_dumps = true,
	.is_wanted = off_cpu_stage__is_wanted,
	.add_events = off_cpu_stage__add_events,
	.start = off_cpu_stage__start,
	.process = off_cpu_stage__process,
	.end_round = off_cpu_stage__end_round,
	.patience = off_cpu_stage__patience,
	.end_slice = off_cpu_stage__end_slice,
	.exit = off_cpu_stage__exit,
};
