/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What goes into a pprof or an OTLP profile: chosen rows of a profile, each under the labels of its
 * source. It borrows the profile and the labels' strings, and is read-only once it is finished.
 */
#ifndef LIVEPERF_OUTPUT_EXPORT_SAMPLE_SET_H
#define LIVEPERF_OUTPUT_EXPORT_SAMPLE_SET_H

#include "profile/filter.h"

/* OpenTelemetry's names. */
#define LABEL_HOST	"host.name"
#define LABEL_SERVICE	"service.name"
#define LABEL_CONTAINER "container.id"
#define LABEL_POD	"k8s.pod.uid"
#define LABEL_RUNTIME	"process.runtime.name"

struct label {
	const char *key, *value;
};

typedef VEC(struct label) label_vec;

/* What tells samples apart, besides their source, event, state and stack. */
enum sample_detail {
	DETAIL_NONE,
	DETAIL_THREAD_NAMES,
	DETAIL_THREADS,
};

struct set_sample {
	u32 source;
	u32 context, frame, stack; /* of one of its rows */
	u64 count, period;
};

/* Some consecutive samples of a set. */
struct sample_range {
	size_t first, nr;
};

struct sample_set {
	const struct profile *profile;
	u32_vec events; /* that have values, by their index among the profile's */
	VEC(label_vec) sources;
	VEC(struct set_sample) samples; /* by source, once it is finished */

	/* The caller may change these before sample_set__finish(). */
	u64 start, duration; /* in nanoseconds, the first since 1970 */
	enum sample_detail detail;
	size_t max_depth; /* keep this many innermost frames; 0 for all */
	/*
	 * For a server, which needs no addresses: frames that read alike are one, each has a name,
	 * and generated code has no mapping, since that would differ from process to process.
	 */
	bool by_name;

	u32 *same_frames; /* with ->by_name: the frame that stands for each */
};

/* It starts with no samples. The profile must have rows and lines. */
void sample_set__init(struct sample_set *set, const struct profile *profile,
		      const struct filter *filter);
void sample_set__exit(struct sample_set *set);
/* Returns the index of a new source, which takes over @labels. */
u32 sample_set__add_source(struct sample_set *set, label_vec labels);
/* Adds the rows that pass @filter. @source_of() gives the source of each; NULL stands for 0. */
void sample_set__add_rows(struct sample_set *set, const struct filter *filter,
			  u32 (*source_of)(void *ctx, const struct row *row), void *ctx);
void sample_set__finish(struct sample_set *set);

static inline struct sample_range sample_set__all(const struct sample_set *set)
{
	return (struct sample_range){ 0, set->samples.nr };
}

/* Returns the first samples of @range, as far as they have one source. */
struct sample_range sample_set__first_source(const struct sample_set *set,
					     struct sample_range range);
/* Replaces @frames with those of @sample, innermost first. */
void sample_set__frames(const struct sample_set *set, const struct set_sample *sample,
			u32_vec *frames);
/* Returns the dso that is the mapping of @frame, or NO_ID if it has none. */
u32 sample_set__mapping(const struct sample_set *set, const struct frame *frame);
/* Returns @text, which is empty if the dso has none. */
const char *sample_set__build_id(const struct sample_set *set, u32 dso, char text[BUILD_ID_TEXT]);
u64 sample_set__address(const struct sample_set *set, const struct frame *frame);
/* Returns NULL for a site that has no name and needs none. A made-up one is in @made_up. */
const char *sample_set__name(const struct sample_set *set, const struct site *site,
			     struct buf *made_up);
/* Returns the mean period of an event's samples in @range, without those that stand for waits. */
u64 sample_set__period(const struct sample_set *set, struct sample_range range, u32 event);

static inline const struct context *sample_set__context(const struct sample_set *set,
							const struct set_sample *sample)
{
	return &set->profile->contexts.items[sample->context];
}

/* What an event's periods are, such as "cpu" in "nanoseconds". */
struct value_type {
	const char *type, *unit;
};

struct value_type sample_set__value_type(const struct sample_set *set, u32 event);

/* Returns whether @frame is in a Go function. */
bool frame__is_go(const struct frame *frame, const struct profile *profile);

#endif
