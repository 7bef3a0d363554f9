// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blocked time as samples. The kernel takes one when a thread blocks, with whatever kind of stack
 * the recording asks for. It is held back here until the wait ends, and then goes out among the
 * others, with that time, and the length of the wait as its period.
 */
#include "bpf/progs/off-cpu.h"
#include "base/clock.h"
#include "base/paths.h"
#include "format/sample.h"
#include "record/stages/probe.h"

#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

#define TRACER_FRAMES 2

#ifdef __aarch64__
#define IP_REGISTER 32
#else
#define IP_REGISTER 8
#endif

/* How a sample with those fields starts. */
struct sample_head {
	struct perf_event_header header;
	u64 id, ip, thread, time, cpu, period;
};

struct off_cpu_hook {
	struct record_hook hook;
	char *path;
	struct probe probe;
	struct event *event;
	struct ring_buffer *ring;
	struct buf held, passed;
	VEC(struct off_cpu_wait) ended; /* for two rounds, since its sample may be read later */
};

static int off_cpu_hook__prepare(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	static const struct probe_options options = PROBE_DEFAULTS;
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	int ret;

	self->path = paths__resource("off-cpu.bpf.o");
	if (!self->path)
		return error__set(
			err, -ENOTSUP,
			"--off-cpu was left out of this build; install clang and build again");
	if (rec->options.clockid != CLOCK_MONOTONIC)
		return error__set(err, -EINVAL,
				  "--off-cpu needs the monotonic clock; leave out -k");
	ret = probe__open(&self->probe, self->path, &options, rec->diag, err) ?:
		      recorder__add_output_event(rec, "offcpu-time", &self->event, err);
	if (ret)
		return ret;
	self->event->attr.sample_type &= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	self->event->attr.sample_type |= SAMPLE_FIELDS;
	return 0;
}

static int take_wait(void *ctx, void *data, size_t size __maybe_unused)
{
	struct off_cpu_hook *self = ctx;

	memcpy(vec__add(&self->ended), data, sizeof(struct off_cpu_wait));
	return 0;
}

static int off_cpu_hook__start(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	int ret = recorder__load_probe(rec, &self->probe, err) ?:
			  probe__connect_output(&self->probe, self->event, err);

	if (ret)
		return ret;
	self->ring = self->probe.lib.ring_buffer__new(probe__map_fd(&self->probe, "waits"),
						      take_wait, self, NULL);
	return self->ring ? probe__attach(&self->probe, err) :
			    error__set(err, error__errno(), "--off-cpu: cannot map its buffer: %m");
}

static void off_cpu_hook__records(struct record_hook *hook, struct recorder *rec,
				  struct span *records)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	struct perf_event_header header;
	struct sample_view view;
	struct span record;

	self->passed.len = 0;
	while (records__next(records, &header, &record)) {
		bool ours = header.type == PERF_RECORD_SAMPLE &&
			    recorder__view_sample(rec, record, &view) && view.event == self->event;

		buf__add(ours ? &self->held : &self->passed, record.data, record.size);
	}
	*records = buf__span(&self->passed);
}

/* The call that blocked, which says more than the scheduler does; 0 for a kernel thread. */
static u64 user_address(const struct sample *sample, u64 register_mask)
{
	if (sample->user_regs.values && register_mask & BIT(IP_REGISTER))
		return load_u64(sample->user_regs.values +
					sizeof(u64) * __builtin_popcountll(register_mask &
									   (BIT(IP_REGISTER) - 1)),
				false);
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

static void add_sample(struct span record, const struct sample *sample, u64 user_ip,
		       const struct off_cpu_wait *wait, struct buf *out)
{
	struct words chain = sample->callchain;
	size_t cut = tracer_frames(chain);
	const u8 *rest = chain.data + (cut ? 1 + cut : 0) * sizeof(u64);
	struct sample_head head;

	memcpy(&head, record.data, sizeof(head));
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
	buf__add(out, rest, record.data + record.size - rest);
}

/* If @last, threads that are still blocked count until now. */
static void off_cpu_hook__release(struct off_cpu_hook *self, struct recorder *rec, bool last)
{
	const struct evsel evsel = { .attr = self->event->attr };
	struct buf waiting = { 0 }, out = { 0 };
	size_t old = self->ended.nr;
	struct perf_event_header header;
	struct u64map by_start = { 0 };
	struct span bytes;

	self->probe.lib.ring_buffer__consume(self->ring);
	for (size_t i = 0; i < self->ended.nr; i++)
		*u64map__slot(&by_start,
			      hash_pair(self->ended.items[i].start, self->ended.items[i].tid)) = i;
	for (struct span rest = buf__span(&self->held); records__next(&rest, &header, &bytes);) {
		struct record record = record__at(bytes.data, false);
		struct off_cpu_wait wait;
		struct sample sample;
		u32 index;
		u64 since;

		if (sample__decode(&evsel, &record, &sample) || sample.raw.size < sizeof(wait))
			continue;
		memcpy(&wait, sample.raw.data, sizeof(wait));
		index = u64map__get(&by_start, hash_pair(wait.start, wait.tid));
		if (index != NO_ID)
			wait = self->ended.items[index];
		else if (last &&
			 !self->probe.lib.bpf_map_lookup_elem(
				 probe__map_fd(&self->probe, "blocked"), &wait.tid, &since) &&
			 since == wait.start)
			wait.end = clock__now_ns();
		if (wait.end)
			add_sample(bytes, &sample,
				   user_address(&sample, evsel.attr.sample_regs_user), &wait, &out);
		else
			buf__add(&waiting, bytes.data, bytes.size);
		rec->slice.last_time = max(rec->slice.last_time, wait.end);
	}
	self->ended.nr -= old;
	if (old)
		memmove(self->ended.items, self->ended.items + old,
			self->ended.nr * sizeof(*self->ended.items));
	buf__exit(&self->held);
	self->held = waiting;
	recorder__emit_after(rec, &self->hook, buf__span(&out));
	u64map__exit(&by_start);
	buf__exit(&out);
}

static int off_cpu_hook__round(struct record_hook *hook, struct recorder *rec,
			       struct error *err __maybe_unused)
{
	off_cpu_hook__release(container_of(hook, struct off_cpu_hook, hook), rec, false);
	return 0;
}

static int off_cpu_hook__finish(struct record_hook *hook, struct recorder *rec,
				struct error *err __maybe_unused)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	u64 lost = 0;

	if (!rec->done)
		return 0;
	probe__detach(&self->probe);
	off_cpu_hook__release(self, rec, true);
	self->probe.lib.bpf_map_lookup_elem(probe__map_fd(&self->probe, ".bss"), &(u32){ 0 },
					    &lost);
	if (lost)
		diag__warn(rec->diag,
			   "--off-cpu lost %" PRIu64 " waits to full buffers; record fewer threads",
			   lost);
	return 0;
}

static void off_cpu_hook__destroy(struct record_hook *hook)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);

	if (self->ring)
		self->probe.lib.ring_buffer__free(self->ring);
	probe__exit(&self->probe);
	buf__exit(&self->held);
	buf__exit(&self->passed);
	vec__exit(&self->ended);
	free(self->path);
	free(self);
}

struct record_hook *off_cpu_hook__new(void)
{
	struct off_cpu_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){ .prepare = off_cpu_hook__prepare,
					   .start = off_cpu_hook__start,
					   .records = off_cpu_hook__records,
					   .round = off_cpu_hook__round,
					   .finish = off_cpu_hook__finish,
					   .destroy = off_cpu_hook__destroy };
	return &self->hook;
}
