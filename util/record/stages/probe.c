// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/probe.h"

#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/str.h"
#include "format/bpf-info.h"
#include "format/btf-value.h"
#include "format/sample.h"
#include "record/record-bundle.h"

#define RING_TICK_MS 10

struct probe_hook {
	struct record_hook hook;
	struct probe probe;
	struct event *output; /* or NULL */
	size_t output_index;
	struct ring_buffer *rings; /* the probe's own, for its output hook; or NULL */
	u64 next_interval;
};

static void probe__show_messages(struct probe *probe)
{
	/* Even a quiet recording says why it fails. */
	for (char *rest = buf__str(probe->messages), *line; (line = strsep(&rest, "\n"));) {
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (*line)
			probe->diag->print(probe->diag, DIAG_NOTE, line);
	}
	probe->messages->len = 0;
}

int recorder__load_probe(struct recorder *rec, struct probe *probe, struct error *err)
{
	int ret = probe__load(probe, rec->target.system_wide ? NULL : &rec->target,
			      rec->options.inherit, err);

	probe__show_messages(probe);
	return ret;
}

int recorder__add_output_event(struct recorder *rec, const char *name, struct event **event,
			       struct error *err)
{
	int ret = recorder__add_events(rec, "bpf-output", err);

	if (ret)
		return ret;
	*event = *vec__last(&rec->events.events);
	(*event)->name = arena__strdup(&rec->events.arena, name);
	(*event)->system_wide = true;
	(*event)->attr.inherit = (*event)->attr.enable_on_exec = 0;
	(*event)->attr.sample_period = 1;
	return 0;
}

static int probe_hook__prepare(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);

	return self->probe.has_output ?
		       recorder__add_output_event(rec, str__basename(self->probe.path),
						  &self->output, err) :
		       0;
}

static int probe_hook__connect(struct probe_hook *self, struct recorder *rec, struct error *err)
{
	struct probe *probe = &self->probe;

	if (probe->filter && probe__check_attaching(probe, err))
		return -EPERM;
	evlist__for_each(event, &rec->events) {
		bool filtered = probe->filter && !event__is_dummy(event) &&
				event->attr.type != PERF_TYPE_TRACEPOINT &&
				!event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);

		vec__for_each(counter, &event->counters) {
			if (filtered && counter->fd >= 0 &&
			    ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF,
				  probe->lib.bpf_program__fd(probe->filter)))
				return error__set(
					err, error__errno(),
					"%s: cannot connect it to %s: %m; an event takes one filter",
					probe->path, event->name);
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

static int probe_hook__open_rings(struct probe_hook *self, struct recorder *rec, struct error *err)
{
	struct probe *probe = &self->probe;
	const struct libbpf *lib = &probe->lib;

	for (struct bpf_map *map = NULL;
	     (map = probe__next_map(probe, map, BPF_MAP_TYPE_RINGBUF));) {
		int fd = lib->bpf_map__fd(map);

		if (!probe->hooks[HOOK_OUTPUT])
			diag__warn(
				rec->diag,
				"%s: nothing reads the ring buffer %s; add an output hook, or use liveperf_output()",
				probe->path, lib->bpf_map__name(map));
		else if (self->rings ?
				 lib->ring_buffer__add(self->rings, fd, post_from_ring, probe) :
				 !(self->rings =
					   lib->ring_buffer__new(fd, post_from_ring, probe, NULL)))
			return error__set(err, error__errno(),
					  "%s: cannot map %s: %m; make it smaller", probe->path,
					  lib->bpf_map__name(map));
	}
	if (self->rings)
		rec->tick_ms = min(rec->tick_ms, RING_TICK_MS);
	return 0;
}

static void probe_hook__say_what_is_missed(const struct probe_hook *self,
					   const struct recorder *rec)
{
	const struct probe *probe = &self->probe;

	for (struct bpf_map *map = NULL;
	     (map = probe__next_map(probe, map, BPF_MAP_TYPE_PERF_EVENT_ARRAY));) {
		if (strcmp(probe->lib.bpf_map__name(map), "liveperf_events"))
			diag__warn(
				rec->diag,
				"%s: nothing reads the perf event array %s; use liveperf_output() or a ring buffer",
				probe->path, probe->lib.bpf_map__name(map));
	}
	if (rec->target.system_wide || !probe->has_programs)
		return;
	if (str__ends(probe->path, ".o"))
		diag__note(rec->diag,
			   "%s: a ready object runs unguarded, so its programs see every task",
			   probe->path);
	else if (probe__watches_scheduler(probe))
		diag__note(
			rec->diag,
			"%s: its programs run only in the recorded threads, so they miss wake-ups and switches from others; add -a for those",
			probe->path);
}

static int probe_hook__start(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);
	struct probe *probe = &self->probe;
	int ret;

	if (self->output)
		self->output_index = evlist__index(&rec->events, self->output);
	probe->stdout_taken = rec->options.output && !strcmp(rec->options.output, "-");
	ret = recorder__load_probe(rec, probe, err)  ?:
		      probe__start_hooks(probe, err) ?:
						       probe_hook__open_rings(self, rec, err);
	if (ret)
		return ret;
	probe_hook__say_what_is_missed(self, rec);
	probe__post(probe, HOOK_RECORD_START, NULL);
	probe__pump(probe, true);
	if (probe->hooks[HOOK_INTERVAL])
		rec->tick_ms = min(rec->tick_ms, max(probe->options->interval_ms / 4, 1));
	self->next_interval = clock__now_ns() + probe->options->interval_ms * NSEC_PER_MSEC;
	return probe_hook__connect(self, rec, err) ?: probe__attach(probe, err);
}

static struct span probe__types(const struct probe *probe)
{
	u32 size = 0;
	const u8 *btf = probe->lib.btf__raw_data(probe->lib.bpf_object__btf(probe->object), &size);

	return (struct span){ btf, size };
}

static int probe_hook__begin(struct record_hook *hook, struct recorder *rec,
			     struct error *err __maybe_unused)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);
	struct buf feature = { 0 };

	if (!self->output || !rec->writing || !rec->file.pipe)
		return 0;
	buf__u32(&feature, 1);
	bpf_btf__encode(BTF_ID_IN_PIPE(self->output_index), probe__types(&self->probe), &feature);
	writer__add_feature(&rec->writer, FEATURE_BPF_BTF, buf__span(&feature));
	writer__send_features(&rec->writer);
	buf__exit(&feature);
	return 0;
}

static void probe_hook__records(struct record_hook *hook, struct recorder *rec,
				struct span *records)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);
	struct perf_event_header header;
	struct sample_view view;
	struct span bytes;

	if (!self->output || !self->probe.hooks[HOOK_OUTPUT])
		return;
	for (struct span rest = *records; records__next(&rest, &header, &bytes);) {
		struct record record = record__at(bytes.data, false);
		struct sample sample;
		u32 size;

		if (header.type != PERF_RECORD_SAMPLE ||
		    !recorder__view_sample(rec, bytes, &view) || view.event != self->output ||
		    sample__decode(&(struct evsel){ .attr = self->output->attr }, &record,
				   &sample) ||
		    sample.raw.size < OUTPUT_TAG_SIZE)
			continue;
		size = min(load_u32(sample.raw.data + 4, false), sample.raw.size - OUTPUT_TAG_SIZE);
		probe__post(&self->probe, HOOK_OUTPUT,
			    &(struct hook_record){ sample.raw.data + OUTPUT_TAG_SIZE, sample.time,
						   size, sample.pid, sample.tid, sample.cpu });
	}
}

static int probe_hook__round(struct record_hook *hook, struct recorder *rec,
			     struct error *err __maybe_unused)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);
	u64 now = clock__now_ns(), period = self->probe.options->interval_ms * NSEC_PER_MSEC;

	if (self->rings)
		self->probe.lib.ring_buffer__consume(self->rings);
	if (!rec->done && now >= self->next_interval) {
		self->next_interval += ((now - self->next_interval) / period + 1) * period;
		probe__post(&self->probe, HOOK_INTERVAL, NULL);
	}
	probe__pump(&self->probe, false);
	return 0;
}

static int probe_hook__finish(struct record_hook *hook, struct recorder *rec,
			      struct error *err __maybe_unused)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);
	struct probe *probe = &self->probe;

	if (self->output && rec->writing) {
		__autofree char *name = xasprintf(BTF_MEMBER_FORMAT, self->output_index);

		recorder__add_member(rec, name, probe__types(probe));
	}
	if (!rec->done)
		return 0;
	probe__detach(probe);
	if (self->rings)
		probe->lib.ring_buffer__consume(self->rings);
	probe__pump(probe, true);
	probe__post(probe, HOOK_RECORD_END, NULL);
	probe__pump(probe, true);
	if (probe->dropped)
		diag__warn(rec->diag,
			   "%s: its output hook was too slow for %" PRIu64
			   " records; the recording has them",
			   probe->path, probe->dropped);
	return 0;
}

static void probe_hook__destroy(struct record_hook *hook)
{
	struct probe_hook *self = container_of(hook, struct probe_hook, hook);

	if (self->rings)
		self->probe.lib.ring_buffer__free(self->rings);
	probe__exit(&self->probe);
	free(self);
}

int evlist__parse_with_probes(struct evlist *list, const char *text, str_vec *probes,
			      struct error *err)
{
	struct buf others = { 0 };
	int ret = 0;

	for (char *rest = arena__strdup(&list->arena, text), *item; (item = strsep(&rest, ","));) {
		if (str__ends(item, ".c") || str__ends(item, ".o"))
			vec__push(probes, item);
		else
			buf__printf(&others, ",%s", item);
	}
	if (others.len)
		ret = evlist__parse(list, buf__str(&others) + 1, err);
	buf__exit(&others);
	return ret;
}

int recorder__add_probes(struct recorder *rec, const str_vec *paths,
			 const struct probe_options *options, struct error *err)
{
	bool filters = false;

	if (options->interval_ms <= 0 || options->timeout_ms <= 0)
		return error__set(err, -EINVAL,
				  "--hook-interval and --hook-timeout take milliseconds, from 1");
	vec__for_each(path, paths) {
		struct probe_hook *self = xcalloc(1, sizeof(*self));
		int ret = probe__open(&self->probe, *path, options, rec->diag, err);

		self->hook = (struct record_hook){ .prepare = probe_hook__prepare,
						   .start = probe_hook__start,
						   .begin = probe_hook__begin,
						   .records = probe_hook__records,
						   .round = probe_hook__round,
						   .finish = probe_hook__finish,
						   .destroy = probe_hook__destroy };
		recorder__add_hook(rec, &self->hook);
		probe__show_messages(&self->probe);
		if (ret)
			return ret;
		filters |= !!self->probe.filter;
	}
	/* A probe is an event, so there are default samples only if it is there to filter them. */
	return paths->nr && !rec->events.events.nr && !filters ?
		       evlist__parse(&rec->events, "dummy:u", err) :
		       0;
}
