/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One event of a recording: its attributes, its name and the ids that its records carry. Readers
 * get it from a file; the recorder has one inside each struct event.
 */
#ifndef LIVEPERF_FORMAT_EVSEL_H
#define LIVEPERF_FORMAT_EVSEL_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/vec.h"
#include "format/perf-data.h"

#define ATTR_MIN_SIZE 64
/* The most bytes of a stack that the kernel copies into a sample. */
#define MAX_STACK_DUMP 65528

struct evsel {
	struct perf_event_attr attr; /* in the host's byte order */
	struct span raw_attr;	     /* as stored, fields that we do not know included */
	const char *name;
	u64_vec ids;
	u32 index;
	u32 leader;	/* its own index, unless it is in another's group */
	u32 nr_members; /* of the group that it leads, itself included; 0 for no group */
	const char *group_name;
	bool counts_waits; /* a reader takes its samples for the waits that follow them */
};

void attr__decode(struct span raw, bool swap, struct perf_event_attr *attr);
/* The name perf gives an event that the recording does not name. */
const char *attr__name(const struct perf_event_attr *attr, struct arena *arena);
/* Adds ", field<assign>value" for each field that is not zero. */
void attr__describe(const struct perf_event_attr *attr, const char *assign, struct buf *out);

/* Whether it exists only to carry side-band records. */
static inline bool evsel__is_dummy(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE && evsel->attr.config == PERF_COUNT_SW_DUMMY;
}

/* The type of the core PMU that a generic hardware event is tied to; 0 for none. */
static inline u32 evsel__core_type(const struct evsel *evsel)
{
	bool generic =
		evsel->attr.type == PERF_TYPE_HARDWARE || evsel->attr.type == PERF_TYPE_HW_CACHE;

	return generic ? evsel->attr.config >> 32 : 0;
}

static inline bool evsel__has(const struct evsel *evsel, u64 sample_bits)
{
	return (evsel->attr.sample_type & sample_bits) == sample_bits;
}

/* Returns where its samples have their address, if they do. */
static inline size_t evsel__ip_offset(const struct evsel *evsel)
{
	return RECORD_HEADER_SIZE + (evsel__has(evsel, PERF_SAMPLE_IDENTIFIER) ? sizeof(u64) : 0);
}

static inline bool evsel__has_user_stack(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
}

/* Whether the processor's branch records stand for the user call stack. */
static inline bool evsel__has_lbr_stack(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_BRANCH_STACK) &&
	       (evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Whether its periods are nanoseconds: of running, or of being blocked. */
bool evsel__is_clock(const struct evsel *evsel);
bool evsel__is_off_cpu(const struct evsel *evsel);
bool evsel__defers_callchains(const struct evsel *evsel);
/* Returns the time by the clock of its records, or 0 if only the kernel can read that. */
u64 evsel__now(const struct evsel *evsel);

static inline bool evsel__has_callchain(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) || evsel__has_user_stack(evsel);
}

#endif
