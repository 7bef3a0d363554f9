// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blocked time as samples. Each is stamped with the time at which its wait ended, among the others,
 * so its frames are named by the code that was there then.
 */
#include "base/clock.h"
#include "base/paths.h"
#include "record/bpf/off-cpu.h"
#include "record/hook-probe.h"

struct off_cpu_hook {
	struct record_hook hook;
	char *path;
	struct probe probe;
	struct event *event;
	struct ring_buffer *ring;
	struct buf out;
	u64 samples;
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
	self->event->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
					PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
					PERF_SAMPLE_CALLCHAIN;
	self->event->attr.sample_regs_user = self->event->attr.sample_stack_user = 0;
	self->event->attr.exclude_callchain_user = 0;
	return 0;
}

static int off_cpu_hook__add_sample(void *ctx, void *data, size_t size __maybe_unused)
{
	struct off_cpu_hook *self = ctx;
	const struct off_cpu_wait *wait = data;
	size_t nr_kernel = self->event->attr.exclude_kernel ? 0 : wait->nr_kernel;
	size_t nr = nr_kernel + !!nr_kernel + wait->nr_user + !!wait->nr_user;
	/* The sample's own place is the call that blocked, which says more than the scheduler. */
	const struct perf_event_header header = { PERF_RECORD_SAMPLE,
						  wait->nr_user ? PERF_RECORD_MISC_USER :
								  PERF_RECORD_MISC_KERNEL,
						  (8 + nr) * sizeof(u64) };
	struct buf *out = &self->out;

	buf__add(out, &header, sizeof(header));
	buf__u64(out, self->event->counters.items[0].id);
	buf__u64(out, wait->addresses[wait->nr_user ? wait->nr_kernel : 0]);
	buf__u32(out, wait->pid);
	buf__u32(out, wait->tid);
	buf__u64(out, wait->end);
	buf__u32(out, wait->cpu);
	buf__u32(out, 0);
	buf__u64(out, wait->end - wait->start);
	buf__u64(out, nr);
	if (nr_kernel)
		buf__u64(out, PERF_CONTEXT_KERNEL);
	buf__add(out, wait->addresses, nr_kernel * sizeof(u64));
	if (wait->nr_user)
		buf__u64(out, PERF_CONTEXT_USER);
	buf__add(out, wait->addresses + wait->nr_kernel, wait->nr_user * sizeof(u64));
	self->samples++;
	return 0;
}

static int off_cpu_hook__start(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	int ret = recorder__load_probe(rec, &self->probe, err);

	if (ret)
		return ret;
	self->ring = self->probe.lib.ring_buffer__new(probe__map_fd(&self->probe, "waits"),
						      off_cpu_hook__add_sample, self, NULL);
	return self->ring ? probe__attach(&self->probe, err) :
			    error__set(err, error__errno(), "--off-cpu: cannot map its buffer: %m");
}

static int off_cpu_hook__round(struct record_hook *hook, struct recorder *rec,
			       struct error *err __maybe_unused)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);

	self->probe.lib.ring_buffer__consume(self->ring);
	rec->samples += self->samples;
	rec->slice.samples += self->samples;
	recorder__emit(rec, buf__span(&self->out));
	self->out.len = self->samples = 0;
	return 0;
}

/* Threads that are still blocked count until now. */
static int off_cpu_hook__finish(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);
	const struct libbpf *lib = &self->probe.lib;
	int blocked = probe__map_fd(&self->probe, "blocked");
	struct off_cpu_wait wait;
	u32 tid, zero = 0;
	u64 lost = 0;

	if (!rec->done)
		return 0;
	probe__detach(&self->probe);
	for (u32 *last = NULL; !lib->bpf_map_get_next_key(blocked, last, &tid); last = &tid) {
		if (lib->bpf_map_lookup_elem(blocked, &tid, &wait))
			continue;
		wait.end = clock__now_ns();
		off_cpu_hook__add_sample(self, &wait, sizeof(wait));
	}
	lib->bpf_map_lookup_elem(probe__map_fd(&self->probe, ".bss"), &zero, &lost);
	if (lost)
		diag__warn(rec->diag,
			   "--off-cpu lost %" PRIu64 " waits to full buffers; record fewer threads",
			   lost);
	return off_cpu_hook__round(hook, rec, err);
}

static void off_cpu_hook__destroy(struct record_hook *hook)
{
	struct off_cpu_hook *self = container_of(hook, struct off_cpu_hook, hook);

	if (self->ring)
		self->probe.lib.ring_buffer__free(self->ring);
	probe__exit(&self->probe);
	buf__exit(&self->out);
	free(self->path);
	free(self);
}

struct record_hook *off_cpu_hook__new(void)
{
	struct off_cpu_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){ .prepare = off_cpu_hook__prepare,
					   .start = off_cpu_hook__start,
					   .round = off_cpu_hook__round,
					   .finish = off_cpu_hook__finish,
					   .destroy = off_cpu_hook__destroy };
	return &self->hook;
}
