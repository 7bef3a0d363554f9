// SPDX-License-Identifier: GPL-2.0-only
#include "record/recorder-stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "format/sample.h"
#include "record/features.h"
#include "record/synthesize.h"

static void skip_read_values(struct cursor *cur, u64 format)
{
	u64 times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	u64 words = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	u64 nr = format & PERF_FORMAT_GROUP ? cursor__u64(cur) : 1;

	cursor__take_array(cur, times, sizeof(u64));
	cursor__take_array(cur, nr, words * sizeof(u64));
}

bool recorder__view_sample(const struct recorder *rec, struct span record, struct sample_view *view)
{
	const u64 before_read = PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	struct cursor cur = cursor__make(record.data, record.size, false);
	const struct event *event = rec->events.events.items[0];
	u64 type;

	cursor__take(&cur, RECORD_HEADER_SIZE);
	if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER) {
		u32 index = u64map__get(&rec->event_by_id, cursor__u64(&cur));

		if (index == NO_ID)
			return false;
		event = rec->events.events.items[index];
	}
	type = event->attr.sample_type;
	*view = (struct sample_view){ .event = event };
	view->ip = type & PERF_SAMPLE_IP ? cursor__u64(&cur) : 0;
	cursor__take(&cur, type & PERF_SAMPLE_TID ? sizeof(u64) : 0);
	view->time = type & PERF_SAMPLE_TIME ? cursor__u64(&cur) : 0;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		cursor__take_array(&cur, __builtin_popcountll(type & before_read), sizeof(u64));
		if (type & PERF_SAMPLE_READ)
			skip_read_values(&cur, event->attr.read_format);
		view->chain_length = cursor__u64(&cur);
		view->chain = cursor__take_array(&cur, view->chain_length, sizeof(u64));
		if (type & PERF_SAMPLE_REGS_USER && !(type & PERF_SAMPLE_BRANCH_STACK)) {
			cursor__take(&cur, type & PERF_SAMPLE_RAW ? cursor__u32(&cur) : 0);
			if (cursor__u64(&cur) != PERF_SAMPLE_REGS_ABI_NONE)
				view->nr_regs = __builtin_popcountll(event->attr.sample_regs_user);
			view->regs = cursor__take_array(&cur, view->nr_regs, sizeof(u64));
		}
	}
	return !cur.overrun;
}

static const struct perf_event_attr *recorder__tracking_attr(const struct recorder *rec)
{
	const struct perf_event_attr *attr = &rec->events.events.items[0]->attr;

	evlist__for_each(event, &rec->events) {
		if (event->tracking)
			attr = &event->attr;
	}
	return attr;
}

u64 recorder__time_of(const struct recorder *rec, struct span record)
{
	struct record whole = record__at(record.data, false);
	struct sample_view view;
	struct sample id;

	if (whole.type == PERF_RECORD_SAMPLE)
		return recorder__view_sample(rec, record, &view) ? view.time : 0;
	if (sample_id__decode(&(struct evsel){ .attr = *recorder__tracking_attr(rec) }, &whole,
			      &id))
		return 0;
	return id.time == UINT64_MAX ? 0 : id.time;
}

u64 recorder__wall_time(const struct recorder *rec, struct span record)
{
	const struct perf_event_attr *attr = recorder__tracking_attr(rec);
	u64 time = recorder__time_of(rec, record);
	struct timespec wall, now;

	if (!attr->use_clockid || !time || clock_gettime(attr->clockid, &now) ||
	    clock_gettime(CLOCK_REALTIME, &wall))
		return 0;
	return timespec__ns(&wall) - timespec__ns(&now) + time;
}

static void recorder__emit_from(struct recorder *rec, size_t first_hook, struct span records)
{
	for (size_t i = first_hook; records.size && i < rec->hooks.nr; i++) {
		struct record_hook *hook = rec->hooks.items[i];

		if (hook->records)
			hook->records(hook, rec, &records);
	}
	rec->slice.bytes += records.size;
	if (rec->writing && records.size)
		writer__write(&rec->writer, records.data, records.size);
}

void recorder__emit(struct recorder *rec, struct span records)
{
	recorder__emit_from(rec, 0, records);
}

void recorder__emit_after(struct recorder *rec, const struct record_hook *hook, struct span records)
{
	size_t index = 0;

	while (index < rec->hooks.nr && rec->hooks.items[index++] != hook)
		;
	recorder__emit_from(rec, index, records);
}

void recorder__count_in_slice(struct recorder *rec, struct span record)
{
	struct sample_view view;

	rec->slice.samples++;
	if (!recorder__view_sample(rec, record, &view) || !view.time)
		return;
	rec->slice.first_time = min(rec->slice.first_time ?: view.time, view.time);
	rec->slice.last_time = max(rec->slice.last_time, view.time);
}

static void take_from_ring(void *ctx, struct span records)
{
	struct recorder *rec = ctx;
	struct perf_event_header header;
	struct sample_view view;
	struct span record;

	for (struct span rest = records; records__next(&rest, &header, &record);) {
		struct cursor body = cursor__make(record.data + sizeof(header),
						  record.size - sizeof(header), false);

		switch (header.type) {
		case PERF_RECORD_SAMPLE:
			rec->samples++;
			recorder__count_in_slice(rec, record);
			if (rec->triggers.nr && recorder__view_sample(rec, record, &view))
				rec->switch_wanted |= view.event->switches_output;
			break;
		case PERF_RECORD_LOST:
			rec->overflowed = true;
			cursor__u64(&body);
			rec->lost += cursor__u64(&body);
			break;
		case PERF_RECORD_LOST_SAMPLES:
			rec->lost += cursor__u64(&body);
			break;
		case PERF_RECORD_THROTTLE:
			rec->throttles++;
			break;
		case PERF_RECORD_FORK:
			if (rec->options.timestamp_filename && !rec->target.system_wide)
				*u64map__slot(&rec->forked, cursor__u32(&body)) = 0;
			break;
		}
	}
	recorder__emit(rec, records);
}

static int recorder__write_failure(const struct recorder *rec, struct error *err)
{
	int code = rec->writer.error;

	if (!rec->writing || !code)
		return 0;
	if (code == -EPIPE)
		return error__set(err, code, "the reader of the pipe has gone");
	return error__set(err, code, "%s: cannot write: %s; it keeps the samples up to there",
			  rec->file.path, strerror(-code));
}

int recorder__round(struct recorder *rec, struct error *err)
{
	int ret;

	vec__for_each(ring, &rec->rings.all) {
		rec->overflowed |= ring->page->data_head - ring->page->data_tail + RECORD_MAX_SIZE >
				   ring->size;
		ring__drain(ring, take_from_ring, rec);
	}
	ret = recorder__run_hooks(rec, round, err);
	/* A pipe's reader holds a round's records back until it has seen the next round end. */
	if (rec->writing && (rec->slice.bytes != rec->bytes_at_round || rec->round_owed)) {
		rec->round_owed = rec->file.pipe && rec->slice.bytes != rec->bytes_at_round;
		/* The end of a round promises that no much older sample will follow. */
		if (!rec->options.overwrite)
			writer__finish_round(&rec->writer);
		writer__flush(&rec->writer);
	}
	rec->bytes_at_round = rec->slice.bytes;
	return ret ?: recorder__write_failure(rec, err);
}

void recorder__account_losses(struct recorder *rec)
{
	struct buf out = { 0 };
	u64 total = 0;

	evlist__for_each(event, &rec->events) {
		u64 format = event->attr.read_format;

		if (!(format & PERF_FORMAT_LOST) || format & PERF_FORMAT_GROUP)
			continue;
		vec__for_each(counter, &event->counters) {
			u64 values[5];
			ssize_t got =
				counter->fd < 0 ? 0 : read(counter->fd, values, sizeof(values));
			u64 lost = got >= (ssize_t)sizeof(u64) ? values[got / sizeof(u64) - 1] : 0;
			size_t start;

			if (!lost)
				continue;
			total += lost;
			start = synthesize__open(&out, PERF_RECORD_LOST_SAMPLES, 0);
			buf__u64(&out, lost);
			synthesize__close(&out, start, event,
					  &(struct sample_id){ .id = counter->id });
		}
	}
	/* The ring tells of a loss only once it has room again, which it may never have had. */
	rec->lost = max(rec->lost, total);
	/* These are totals of the whole run, of which a flight recorder keeps only the end. */
	if (!rec->options.overwrite)
		recorder__emit(rec, buf__span(&out));
	buf__exit(&out);
}

static void recorder__describe_events(struct recorder *rec)
{
	u64_vec ids = { 0 };

	evlist__for_each(event, &rec->events) {
		struct span attr = { (const u8 *)&event->attr, event->attr.size };

		ids.nr = 0;
		vec__for_each(counter, &event->counters) {
			if (counter->fd >= 0)
				vec__push(&ids, counter->id);
		}
		writer__add_event(&rec->writer,
				  &(struct writer_event){ attr, ids.items, ids.nr, event->name });
	}
	vec__exit(&ids);
}

int recorder__open_slice(struct recorder *rec, struct error *err)
{
	const struct record_options *options = &rec->options;
	struct buf out = { 0 };
	int ret;

	rec->slice = (struct record_totals){ 0 };
	rec->bytes_at_round = 0;
	rec->switch_at =
		options->switch_output.ns ? clock__now_ns() + options->switch_output.ns : 0;
	if (!options->output)
		return 0;
	ret = record_file__open(&rec->file, options->output, options->kcore, err);
	if (ret)
		return ret;
	writer__init(&rec->writer, rec->file.fd,
		     (struct writer_options){ .pipe = rec->file.pipe,
					      .zstd_level = options->zstd_level });
	rec->writing = true;
	recorder__describe_events(rec);
	features__add(&rec->writer, rec);
	writer__begin(&rec->writer);
	synthesize__id_index(&out, &rec->events, &rec->rings);
	if (rec->rings.all.nr)
		synthesize__time_conv(&out, rec->rings.all.items[0].page,
				      &rec->events.events.items[0]->attr);
	writer__write_plain(&rec->writer, out.data, out.len);
	buf__exit(&out);
	return recorder__write_failure(rec, err);
}

/* The processes whose state the slice needs. */
static void recorder__list_processes(struct recorder *rec, u32_vec *pids)
{
	if (rec->target.system_wide) {
		procfs__list_ids(rec->host, "", pids);
		return;
	}
	vec__for_each(thread, &rec->target.threads)
		*u64map__slot(&rec->forked, thread->pid) = 0;
	for (size_t i = 0; i < rec->forked.cap; i++) {
		if (rec->forked.slots[i].used)
			vec__push(pids, rec->forked.slots[i].key);
	}
	u64map__exit(&rec->forked);
	rec->forked = (struct u64map){ 0 };
}

/* A long synthesis must not let a ring overflow. No round ends, so the order still comes right. */
static void recorder__relieve_rings(struct recorder *rec)
{
	vec__for_each(ring, &rec->rings.all) {
		if (ring->page->data_head - ring->page->data_tail > ring->size / 2)
			ring__drain(ring, take_from_ring, rec);
	}
}

int recorder__synthesize(struct recorder *rec, struct error *err)
{
	static const struct perf_event_header finished = { RECORD_FINISHED_INIT, 0,
							   sizeof(finished) };
	int ret = recorder__run_hooks(rec, begin, err);
	struct buf out = { 0 };
	u32_vec pids = { 0 };

	recorder__list_processes(rec, &pids);
	vec__for_each(pid, &pids) {
		bool held = rec->workload.held && (pid_t)*pid == rec->workload.pid;
		unsigned int wanted = rec->options.synthesis;

		out.len = 0;
		if (held)
			synthesize__comm(&out, &rec->events, *pid, *pid, "perf-exec");
		else if (!(wanted & SYNTHESIZE_TASKS) ||
			 !synthesize__process(&out, &rec->events, *pid,
					      wanted & SYNTHESIZE_MAPPINGS, rec->diag))
			continue;
		if (!rec->target.system_wide)
			*u64map__slot(&rec->forked, *pid) = 0;
		recorder__emit(rec, buf__span(&out));
		recorder__relieve_rings(rec);
	}
	vec__exit(&pids);
	buf__exit(&out);
	if (rec->writing) {
		writer__write_plain(&rec->writer, &finished, sizeof(finished));
		writer__flush(&rec->writer);
	}
	return ret ?: recorder__write_failure(rec, err);
}

static int recorder__keep_slice(struct recorder *rec, struct error *err)
{
	int ret = record_file__stamp(&rec->file, err), limit = rec->options.switch_output.max_files;

	if (ret)
		return ret;
	if (rec->slice_done)
		rec->slice_done(rec, rec->file.path);
	if (limit <= 0)
		return 0;
	vec__push(&rec->slices, xstrdup(rec->file.path));
	if (rec->slices.nr > (size_t)limit) {
		record_file__remove(rec->slices.items[0]);
		free(rec->slices.items[0]);
		memmove(rec->slices.items, rec->slices.items + 1,
			--rec->slices.nr * sizeof(char *));
	}
	return 0;
}

int recorder__close_slice(struct recorder *rec, struct error *err)
{
	u64 times[2];
	int ret = 0;
	struct stat st;

	/* One hook's failure is no reason to lose what the others have. */
	vec__for_each(hook, &rec->hooks) {
		int failed = (*hook)->finish ? (*hook)->finish(*hook, rec, ret ? NULL : err) : 0;

		ret = ret ?: failed;
	}
	if (!rec->writing)
		return ret;
	times[0] = rec->slice.first_time;
	times[1] = rec->slice.last_time;
	if (!rec->file.pipe)
		writer__add_feature(&rec->writer, FEATURE_SAMPLE_TIME,
				    (struct span){ (u8 *)times, sizeof(times) });
	writer__finish(&rec->writer);
	ret = ret ?: recorder__write_failure(rec, err);
	rec->file_size = !rec->file.pipe && !fstat(rec->file.fd, &st) ? (u64)st.st_size :
									rec->writer.data_size;
	rec->raw_size = rec->writer.raw_size;
	rec->packed_size = rec->writer.packed_size;
	if (!ret && rec->options.timestamp_filename)
		ret = recorder__keep_slice(rec, err);
	writer__exit(&rec->writer);
	record_file__close(&rec->file);
	rec->writing = false;
	return ret;
}
