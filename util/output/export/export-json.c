// SPDX-License-Identifier: GPL-2.0-only
/* The JSON of perf data convert --to-json, version 1. */
#include <time.h>

#include "base/markup.h"
#include "output/export/export.h"
#include "profile/sample-iter.h"

#define SAMPLES_PER_BLOCK 256

/* What one thread needs to write samples. */
struct json_writer {
	struct walker walker;
	struct frame_table table;
	struct buf comm;
};

struct job {
	const struct profile *profile;
	struct span *frame_ends; /* by frame: the text that follows its address */
	struct arena arena;
	struct sample_iter iter;
	struct json_writer *writers[MAX_WORKERS];
};

static void add_feature(const struct env *env, const char *key, enum feature bit, struct buf *out)
{
	struct cursor cur = env__feature(env, bit);

	buf__printf(out, ",\n\t\t\"%s\": ", key);
	buf__add_json(out, cursor__header_str(&cur));
}

static void add_headers(const struct recording *recording, struct buf *out)
{
	const struct env *env = &recording->env;
	struct cursor cpus = env__feature(env, FEATURE_NRCPUS),
		      words = env__feature(env, FEATURE_CMDLINE);
	u32 available = cursor__u32(&cpus);
	char date[32] = "";
	struct tm parts;

	if (gmtime_r(&recording->mtime, &parts))
		strftime(date, sizeof(date), "%FT%TZ", &parts);
	buf__printf(
		out,
		"{\n\t\"linux-perf-json-version\": 1,\n\t\"headers\": {\n\t\t\"header-version\": 1,\n\t\t\"captured-on\": \"%s\",\n"
		"\t\t\"data-offset\": %" PRIu64 ",\n\t\t\"data-size\": %" PRIu64
		",\n\t\t\"feat-offset\": %" PRIu64,
		date, recording->data_offset, recording->data_size,
		recording->data_offset + recording->data_size);
	add_feature(env, "hostname", FEATURE_HOSTNAME, out);
	add_feature(env, "os-release", FEATURE_OSRELEASE, out);
	add_feature(env, "arch", FEATURE_ARCH, out);
	add_feature(env, "cpu-desc", FEATURE_CPUDESC, out);
	add_feature(env, "cpuid", FEATURE_CPUID, out);
	buf__printf(out, ",\n\t\t\"nrcpus-online\": %u,\n\t\t\"nrcpus-avail\": %u",
		    cursor__u32(&cpus), available);
	if (env__has(env, FEATURE_CLOCK_DATA)) {
		struct cursor clock = env__feature(env, FEATURE_CLOCK_DATA);
		u64 wall;

		cursor__u32(&clock);
		buf__printf(out, ",\n\t\t\"clockid\": %u", cursor__u32(&clock));
		wall = cursor__u64(&clock);
		buf__printf(out, ",\n\t\t\"clock-time\": %" PRIu64 ",\n\t\t\"real-time\": %" PRIu64,
			    cursor__u64(&clock), wall);
	}
	add_feature(env, "perf-version", FEATURE_VERSION, out);
	buf__puts(out, ",\n\t\t\"cmdline\": [");
	for (u32 i = 0, nr = cursor__u32(&words); i < nr && cursor__left(&words); i++) {
		buf__puts(out, i ? ", " : "");
		buf__add_json(out, cursor__header_str(&words));
	}
	buf__puts(out, "]\n\t},\n\t\"samples\": [");
}

static void job__render_frames(struct job *job)
{
	const struct profile *profile = job->profile;
	struct buf text = { 0 };

	job->frame_ends =
		arena__alloc(&job->arena, profile->table.frames.nr * sizeof(*job->frame_ends));
	for (size_t i = 0; i < profile->table.frames.nr; i++) {
		const struct frame *frame = profile__frame(profile, i);
		const char *symbol =
			profile__site_name(profile, profile__outer_site(profile, frame));

		text.len = 0;
		buf__putc(&text, '"');
		if (symbol) {
			buf__puts(&text, ", \"symbol\": ");
			buf__add_json(&text, symbol);
			buf__puts(&text, ", \"dso\": ");
			buf__add_json(&text, profile__dso(profile, frame->dso)->short_name);
		}
		buf__putc(&text, '}');
		job->frame_ends[i] =
			(struct span){ arena__memdup(&job->arena, text.data, text.len), text.len };
	}
	buf__exit(&text);
}

static void job__add_frame(const struct job *job, u32 frame, u64 addr, bool first, struct buf *out)
{
	buf__puts(out, first ? "{\"ip\": \"0x" : ", {\"ip\": \"0x");
	buf__hex(out, addr, 0);
	buf__add(out, job->frame_ends[frame].data, job->frame_ends[frame].size);
}

/*
 * Frames do not keep the addresses that they were seen at, so the stack is walked again for those.
 */
static void job__add_chain(const struct job *job, struct walker *walker,
			   const struct window_item *from, struct buf *out)
{
	const struct profile *profile = job->profile;
	const struct profile_sample *item = from->sample;
	struct record record = recording__record(&profile->session->recording, item->position);
	struct sample sample;
	const struct evsel *evsel =
		recording__decode(&profile->session->recording, &record, &sample);
	size_t depth = 0;

	if (item->stack == NO_ID) {
		job__add_frame(job, item->frame, item->ip, true, out);
		return;
	}
	walker__begin(walker, &sample, item->position);
	walker__walk(walker, evsel, &sample);
	for (u32 id = item->stack; id != NO_ID; id = from->stacks[id].caller, depth++) {
		u32 frame = from->stacks[id].frame;
		bool as_walked =
			depth < walker->depth && !profile_options__change_stacks(&profile->options);

		job__add_frame(job, frame,
			       as_walked ? walker->steps[depth].addr :
					   profile__frame(profile, frame)->address,
			       !depth, out);
	}
}

static void json_writer__add_sample(struct json_writer *writer, const struct job *job,
				    const struct window_item *item, struct buf *out)
{
	const struct profile *profile = job->profile;
	const struct context *context = &profile->contexts.items[item->sample->context];

	buf__puts(out, "\n\t\t{\"timestamp\": ");
	buf__udec(out, item->sample->time, 0);
	buf__puts(out, ", \"pid\": ");
	buf__dec(out, context->pid, 0);
	buf__puts(out, ", \"tid\": ");
	buf__dec(out, context->tid, 0);
	if (context->cpu >= 0) {
		buf__puts(out, ", \"cpu\": ");
		buf__dec(out, context->cpu, 0);
	}
	writer->comm.len = 0;
	profile__add_comm(profile, context->comm, context->tid, 0, &writer->comm);
	buf__puts(out, ", \"comm\": ");
	buf__add_json(out, buf__str(&writer->comm));
	if (context->state) {
		buf__printf(out, ", \"state\": \"%s\", \"period\": ",
			    thread_state__name(context->state));
		buf__udec(out, item->sample->period, 0);
	}
	buf__puts(out, ", \"callchain\": [");
	job__add_chain(job, &writer->walker, item, out);
	buf__puts(out, "]}");
}

static void job__write_block(void *ctx, unsigned int worker, size_t block, struct buf *out)
{
	struct job *job = ctx;
	struct json_writer *writer = job->writers[worker];
	size_t first = block * SAMPLES_PER_BLOCK;

	if (!writer) {
		writer = job->writers[worker] = xcalloc(1, sizeof(*writer));
		walker__init(&writer->walker, job->profile->session, &writer->table,
			     job->profile->options.unwinder, MAX_STACK_DEPTH);
	}
	for (size_t i = first; i < min(first + SAMPLES_PER_BLOCK, job->iter.window.nr); i++) {
		if (sample_iter__before(&job->iter, i))
			buf__putc(out, ',');
		json_writer__add_sample(writer, job, &job->iter.window.items[i], out);
	}
}

static int write_samples(const struct profile *profile, const struct filter *filter, int fd)
{
	struct job job = { .profile = profile };
	int ret = 0;

	job__render_frames(&job);
	sample_iter__init(&job.iter, profile, filter, NULL);
	while (!ret && sample_iter__next(&job.iter))
		ret = parallel__write(parallel__workers(),
				      (job.iter.window.nr + SAMPLES_PER_BLOCK - 1) /
					      SAMPLES_PER_BLOCK,
				      job__write_block, &job, fd);
	sample_iter__exit(&job.iter);
	arena__exit(&job.arena);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		struct json_writer *writer = job.writers[i];

		if (!writer)
			continue;
		walker__exit(&writer->walker);
		frame_table__exit(&writer->table);
		buf__exit(&writer->comm);
		free(writer);
	}
	return ret;
}

int export__json(const struct profile *profile, const struct filter *filter, int fd)
{
	static const char end[] = "\n\t]\n}\n";
	struct buf out = { 0 };
	int ret;

	add_headers(&profile->session->recording, &out);
	ret = buf__flush(&out, fd);
	buf__exit(&out);
	if (ret)
		return ret;
	ret = write_samples(profile, filter, fd);
	if (ret)
		return ret;
	return file__write_all(fd, end, strlen(end));
}
