// SPDX-License-Identifier: GPL-2.0-only
/* record -e probe.c: compiles, loads and attaches each probe, and calls its hooks. */
#include <limits.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/bpf/bpf-info.h"
#include "format/bpf/btf-value.h"
#include "record/slice.h"
#include "record/stages/probe-setup.h"
#include "record/stages/table.h"

#define RING_TICK_MS 10

struct running_probe {
	struct probe probe;
	struct event *output;	   /* or NULL */
	struct ring_buffer *rings; /* the probe's own, for its output hook; or NULL */
	u64 next_interval;
	int patience_ms;
};

struct probes_stage {
	struct stage stage;
	VEC(struct running_probe) probes; /* its room is reserved at first, so that none moves */
};

static struct probes_stage *to_probes_stage(struct stage *stage)
{
	return container_of(stage, struct probes_stage, stage);
}

static int probes_stage__init(struct stage *stage, struct evlist *events, struct error *err)
{
	const struct record_options *options = stage->ctx->options;
	struct probes_stage *self = to_probes_stage(stage);
	bool filters = false;

	vec__reserve(&self->probes, options->probes.nr);
	vec__for_each(path, &options->probes) {
		struct probe *probe;
		int ret;

		vec__push(&self->probes, (struct running_probe){ .patience_ms = INT_MAX });
		probe = &vec__last(&self->probes)->probe;
		ret = probe__open(probe, *path, &options->probe_options, stage->ctx->diag, err);
		probe__show_messages(probe);
		if (ret)
			return ret;
		filters |= !!probe->filter;
	}
	/* A probe is an event, so there are default samples only if it is there to filter them. */
	return !events->events.nr && !filters ? evlist__parse(events, "dummy:u", err) : 0;
}

static int probes_stage__add_events(struct stage *stage, struct evlist *events, struct error *err)
{
	vec__for_each(running, &to_probes_stage(stage)->probes) {
		int ret;

		if (!running->probe.has_output)
			continue;
		ret = stage__add_output_event(stage, events, str__basename(running->probe.path),
					      &running->output, err);
		if (ret)
			return ret;
	}
	return 0;
}

static int running_probe__connect(struct running_probe *self, const struct stage_context *ctx,
				  struct error *err)
{
	struct probe *probe = &self->probe;

	if (probe->filter && probe__check_attaching(probe, err))
		return -EPERM;
	evlist__for_each(event, ctx->events) {
		bool filtered = probe->filter && !evsel__is_dummy(&event->evsel) &&
				event->evsel.attr.type != PERF_TYPE_TRACEPOINT &&
				!event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);

		vec__for_each(counter, &event->counters) {
			if (filtered && counter->fd >= 0 &&
			    ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF,
				  bpf_program__fd(probe->filter)))
				return error__set(
					err, error__errno(),
					"%s: cannot connect it to %s: %m; an event takes one filter",
					probe->path, event->evsel.name);
		}
	}
	return self->output ? probe__connect_output(probe, self->output, err) : 0;
}

static int post_from_ring(void *probe, void *data, size_t size)
{
	probe__post(probe, HOOK_OUTPUT,
		    &(struct hook_record){ .data = data, .time = clock__now_ns(), .size = size });
	return 0;
}

static int running_probe__open_rings(struct running_probe *self, const struct stage_context *ctx,
				     struct error *err)
{
	struct probe *probe = &self->probe;

	for (struct bpf_map *map = NULL;
	     (map = probe__next_map(probe, map, BPF_MAP_TYPE_RINGBUF));) {
		int fd = bpf_map__fd(map);

		if (!probe->hooks[HOOK_OUTPUT])
			diag__warn(
				ctx->diag,
				"%s: nothing reads the ring buffer %s; add an output hook, or use liveperf_output()",
				probe->path, bpf_map__name(map));
		else if (self->rings ?
				 ring_buffer__add(self->rings, fd, post_from_ring, probe) :
				 !(self->rings = ring_buffer__new(fd, post_from_ring, probe, NULL)))
			return error__set(err, error__errno(),
					  "%s: cannot map %s: %m; make it smaller", probe->path,
					  bpf_map__name(map));
	}
	return 0;
}

static void running_probe__say_what_is_missed(const struct running_probe *self,
					      const struct stage_context *ctx)
{
	const struct probe *probe = &self->probe;

	for (struct bpf_map *map = NULL;
	     (map = probe__next_map(probe, map, BPF_MAP_TYPE_PERF_EVENT_ARRAY));) {
		if (strcmp(bpf_map__name(map), "liveperf_events"))
			diag__warn(
				ctx->diag,
				"%s: nothing reads the perf event array %s; use liveperf_output() or a ring buffer",
				probe->path, bpf_map__name(map));
	}
	if (ctx->target->system_wide || !probe->has_programs)
		return;
	if (str__ends(probe->path, ".o"))
		diag__note(ctx->diag,
			   "%s: a ready object runs unguarded, so its programs see every task",
			   probe->path);
	else if (probe__watches_scheduler(probe))
		diag__note(
			ctx->diag,
			"%s: its programs run only in the recorded threads, so they miss wake-ups and switches from others; add -a for those",
			probe->path);
}

static int running_probe__start(struct running_probe *self, const struct stage *stage,
				struct error *err)
{
	struct probe *probe = &self->probe;
	int ret, interval_ms = probe->options->interval_ms;

	probe->stdout_taken = record_options__write_to_stdout(stage->ctx->options);
	ret = stage__load_probe(stage, probe, err);
	if (ret)
		return ret;
	ret = probe__start_hooks(probe, err);
	if (ret)
		return ret;
	ret = running_probe__open_rings(self, stage->ctx, err);
	if (ret)
		return ret;
	running_probe__say_what_is_missed(self, stage->ctx);
	probe__post(probe, HOOK_RECORD_START, NULL);
	probe__pump(probe, true);

	if (self->rings)
		self->patience_ms = RING_TICK_MS;
	if (probe->hooks[HOOK_INTERVAL])
		self->patience_ms = min(self->patience_ms, max(interval_ms / 4, 1));
	self->next_interval = clock__now_ns() + interval_ms * NSEC_PER_MSEC;
	ret = running_probe__connect(self, stage->ctx, err);
	if (ret)
		return ret;
	return probe__attach(probe, err);
}

static int probes_stage__start(struct stage *stage, struct error *err)
{
	vec__for_each(running, &to_probes_stage(stage)->probes) {
		int ret = running_probe__start(running, stage, err);

		if (ret)
			return ret;
	}
	return 0;
}

static struct span probe__types(const struct probe *probe)
{
	u32 size = 0;
	const u8 *btf = btf__raw_data(bpf_object__btf(probe->object), &size);

	return (struct span){ btf, size };
}

/* A pipe has no bundle, so the types of what programs emit go ahead of the first sample. */
static int probes_stage__begin_slice(struct stage *stage, struct slice *slice,
				     struct error *err __maybe_unused)
{
	struct buf feature = { 0 };

	vec__for_each(running, &to_probes_stage(stage)->probes) {
		if (!running->output || !slice->file.pipe)
			continue;
		feature.len = 0;
		buf__u32(&feature, 1);
		bpf_btf__encode(BTF_ID_IN_PIPE(running->output->evsel.index),
				probe__types(&running->probe), &feature);
		writer__add_feature(&slice->writer, FEATURE_BPF_BTF, buf__span(&feature));
		writer__send_features(&slice->writer);
	}
	buf__exit(&feature);
	return 0;
}

static void running_probe__post_output(struct running_probe *self, const struct stage *stage,
				       struct span records)
{
	struct record record;
	struct sample sample;

	while (records__next(&records, &record)) {
		struct hook_record output;

		if (!stage__is_sample_of(stage, &record, self->output) ||
		    !recording__decode(stage->layout, &record, &sample) ||
		    sample.raw.size < OUTPUT_TAG_SIZE)
			continue;
		output = (struct hook_record){
			.data = sample.raw.data + OUTPUT_TAG_SIZE,
			.time = sample.time,
			.size = min(load_u32(sample.raw.data + 4, false),
				    sample.raw.size - OUTPUT_TAG_SIZE),
			.pid = sample.pid,
			.tid = sample.tid,
			.cpu = sample.cpu,
		};
		probe__post(&self->probe, HOOK_OUTPUT, &output);
	}
}

static struct span probes_stage__process(struct stage *stage, struct span records)
{
	vec__for_each(running, &to_probes_stage(stage)->probes) {
		if (running->output && running->probe.hooks[HOOK_OUTPUT])
			running_probe__post_output(running, stage, records);
	}
	return records;
}

static int probes_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	u64 period = stage->ctx->options->probe_options.interval_ms * NSEC_PER_MSEC;

	vec__for_each(running, &to_probes_stage(stage)->probes) {
		u64 now = clock__now_ns();

		if (running->rings)
			ring_buffer__consume(running->rings);
		if (!stage->ctx->ending && now >= running->next_interval) {
			running->next_interval +=
				((now - running->next_interval) / period + 1) * period;
			probe__post(&running->probe, HOOK_INTERVAL, NULL);
		}
		probe__pump(&running->probe, false);
	}
	return 0;
}

static int probes_stage__patience(struct stage *stage)
{
	int least = INT_MAX;

	vec__for_each(running, &to_probes_stage(stage)->probes)
		least = min(least, running->patience_ms);
	return least;
}

static void running_probe__stop(struct running_probe *self)
{
	struct probe *probe = &self->probe;

	probe__detach(probe);
	if (self->rings)
		ring_buffer__consume(self->rings);
	probe__pump(probe, true);
	probe__post(probe, HOOK_RECORD_END, NULL);
	probe__pump(probe, true);
	if (probe->dropped)
		diag__warn(probe->diag,
			   "%s: its output hook was too slow for %" PRIu64
			   " records; the recording has them",
			   probe->path, probe->dropped);
}

static int probes_stage__end_slice(struct stage *stage, struct slice *slice,
				   struct error *err __maybe_unused)
{
	vec__for_each(running, &to_probes_stage(stage)->probes) {
		if (running->output && slice) {
			__autofree char *name =
				xasprintf(BTF_MEMBER_FORMAT, (size_t)running->output->evsel.index);

			slice__add_member(slice, name, probe__types(&running->probe));
		}
		if (stage->ctx->ending)
			running_probe__stop(running);
	}
	return 0;
}

static void probes_stage__exit(struct stage *stage)
{
	struct probes_stage *self = to_probes_stage(stage);

	vec__for_each(running, &self->probes) {
		ring_buffer__free(running->rings);
		probe__exit(&running->probe);
	}
	vec__exit(&self->probes);
}

static bool probes_stage__is_wanted(const struct record_options *options)
{
	return options->probes.nr;
}

const struct stage_ops probes_stage = {
	.name = "probes",
	.size = sizeof(struct probes_stage),
	.is_wanted = probes_stage__is_wanted,
	.init = probes_stage__init,
	.add_events = probes_stage__add_events,
	.start = probes_stage__start,
	.begin_slice = probes_stage__begin_slice,
	.process = probes_stage__process,
	.end_round = probes_stage__end_round,
	.patience = probes_stage__patience,
	.end_slice = probes_stage__end_slice,
	.exit = probes_stage__exit,
};
