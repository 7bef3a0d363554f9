// SPDX-License-Identifier: GPL-2.0-only
/* The JSON of perf data convert --to-json, version 1. */
#include <time.h>

#include "base/markup.h"
#include "output/export/export.h"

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

static void add_frame(const struct profile *profile, const struct frame *frame, u64 addr,
		      bool first, struct buf *out)
{
	const char *symbol = profile__outer_site(profile, frame)->symbol;

	buf__puts(out, first ? "{\"ip\": \"0x" : ", {\"ip\": \"0x");
	buf__hex(out, addr, 0);
	buf__putc(out, '"');
	if (symbol) {
		buf__puts(out, ", \"symbol\": ");
		buf__add_json(out, symbol);
		buf__puts(out, ", \"dso\": ");
		buf__add_json(out, profile__dso(profile, frame->dso)->short_name);
	}
	buf__putc(out, '}');
}

/*
 * Frames do not keep the addresses that they were seen at, so the stack is walked again for those.
 */
static void add_chain(const struct profile *profile, struct walker *walker,
		      const struct profile_sample *item, struct buf *out)
{
	struct record record = recording__record(&profile->session->recording, item->position);
	struct sample sample;
	const struct evsel *evsel =
		recording__decode(&profile->session->recording, &record, &sample);
	size_t depth = 0;

	if (item->stack == NO_ID) {
		add_frame(profile, profile__frame(profile, item->frame), item->ip, true, out);
		return;
	}
	walker__begin(walker, &sample, item->position);
	walker__walk(walker, evsel, &sample);
	for (u32 id = item->stack; id != NO_ID; id = profile->stacks.items[id].caller, depth++) {
		const struct frame *frame =
			profile__frame(profile, profile->stacks.items[id].frame);

		add_frame(profile, frame,
			  depth < walker->depth &&
					  !profile_options__change_stacks(&profile->options) ?
				  walker->steps[depth].addr :
				  frame->address,
			  !depth, out);
	}
}

int export__json(const struct profile *profile, const struct filter *filter, int fd)
{
	__autofree struct keyed *order = profile__order_samples(profile);
	struct buf out = { 0 }, comm = { 0 };
	struct frame_table table = { 0 };
	const char *separator = "";
	struct walker walker;
	int ret = 0;

	walker__init(&walker, profile->session, &table, profile->options.unwinder, MAX_STACK_DEPTH);
	add_headers(&profile->session->recording, &out);
	for (size_t i = 0; i < profile->samples.nr && !ret; i++) {
		const struct profile_sample *sample = &profile->samples.items[order[i].value];
		const struct context *context = &profile->contexts.items[sample->context];

		if (!filter__passes(filter, profile, sample->context, sample->frame))
			continue;
		buf__printf(&out, "%s\n\t\t{\"timestamp\": %" PRIu64 ", \"pid\": %d, \"tid\": %d",
			    separator, sample->time, context->pid, context->tid);
		if (context->cpu >= 0)
			buf__printf(&out, ", \"cpu\": %d", context->cpu);
		comm.len = 0;
		profile__add_comm(profile, context->comm, context->tid, 0, &comm);
		buf__puts(&out, ", \"comm\": ");
		buf__add_json(&out, buf__str(&comm));
		buf__puts(&out, ", \"callchain\": [");
		add_chain(profile, &walker, sample, &out);
		buf__puts(&out, "]}");
		buf__spill(&out, fd, &ret);
		separator = ",";
	}
	buf__puts(&out, "\n\t]\n}\n");
	if (!ret)
		ret = buf__flush(&out, fd);
	walker__exit(&walker);
	frame_table__exit(&table);
	buf__exit(&out);
	buf__exit(&comm);
	return ret;
}
