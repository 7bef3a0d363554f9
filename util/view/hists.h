/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile summed up by sort keys: the entries of a report, each with the call chains that lead
 * to it. The profile must outlive it. Once built it is read-only and safe across threads.
 */
#ifndef LIVEPERF_VIEW_HISTS_H
#define LIVEPERF_VIEW_HISTS_H

#include "profile/filter.h"
#include "view/sort-keys.h"

#define MAX_SORT_KEYS 24
/* Without it, a period of 1 that is shared among threads would come to nothing. */
#define LATENCY_SCALE 840

/* What makes two frames one step of a call chain. */
enum chain_key {
	CHAIN_BY_FUNCTION,
	CHAIN_BY_ADDRESS,
	CHAIN_BY_SRCLINE,
};

struct hists_options {
	const struct sort_key *keys[MAX_SORT_KEYS];
	size_t nr_keys;
	const struct filter *filter;
	bool relative;	 /* what the filter hides is no part of the total */
	bool children;	 /* callers get entries too, with all the time below them */
	bool by_latency; /* that orders the entries, and not their period */
	bool by_text;	 /* functions of one name are one entry */
	bool chains, caller_first;
	enum chain_key chain_key;
	u32 first_event, nr_events; /* of the profile's; a group's go side by side */
};

struct hist_stat {
	u64 period, count;
	u64 total, total_count; /* the same with those of its callees */
	u64 kernel_period;
	/* As period and total, with each sample divided by its parallelism; in no unit. */
	u64 latency, total_latency;
};

/*
 * A path of calls with the samples of the first event in and below it. Each class of contexts has a
 * tree of them under a root without a label. A call's callees come straight after it.
 */
struct call {
	u32 label; /* an index in the hists' labels */
	u32 caller;
	u32 end; /* the first call that is not below it */
	u64 period, count;
};

/* Where some of an entry's chains start. */
struct call_origin {
	u32 call;
	u32 previous; /* of the entry, or NO_ID */
	bool is_own;  /* these samples were taken in the entry, and their chains are whole stacks */
	u64 period, count;
};

struct hist_entry {
	u32 context_class, site_class, target_class, unused; /* its key */
	struct sort_input example;
	const char **texts;	 /* by sort key, and then NULL */
	struct hist_stat *stats; /* by event */
	u32 last_origin;	 /* NO_ID if it has no chains */
	u32 root_call;		 /* of its tree, if it has samples of its own */
	u32 max_depth;		 /* of its chains */
};

struct hists {
	const struct profile *profile;
	struct hists_options options;
	INTERN(struct hist_entry) entries;
	VEC(struct hist_entry *) sorted; /* the heaviest first; ties go by their text */
	struct hist_stat *totals;	 /* by event */
	u64 by_state[NR_THREAD_STATES];	 /* the periods of what the filter passes */
	VEC(struct spot) labels;
	VEC(struct call) calls;
	VEC(struct call_origin) origins;
	struct arena arena;
};

void hists__build(struct hists *hists, const struct profile *profile,
		  const struct hists_options *options);
void hists__exit(struct hists *hists);

/* While it is being built: the index of the entry with these classes, which @example makes if it is
 * new. */
u32 hists__entry(struct hists *hists, u32 context_class, u32 site_class, u32 target_class,
		 const struct sort_input *example);

void hist_stat__merge(struct hist_stat *stat, const struct hist_stat *other);

static inline u64 row__latency(const struct row *row, const struct context *context)
{
	return context->parallelism ? row->period * LATENCY_SCALE / context->parallelism : 0;
}

/* Returns the first of its events. */
static inline const struct view_event *hists__event(const struct hists *hists)
{
	return &hists->profile->events.list.items[hists->options.first_event];
}

/* What orders the entries. */
static inline u64 hist_stat__weight(const struct hist_stat *stat,
				    const struct hists_options *options)
{
	return options->by_latency ? stat->total_latency : stat->total;
}

/* Orders by the texts of the keys from @first on. */
int hist_entry__compare_texts(const struct hist_entry *a, const struct hist_entry *b, size_t first);
void hists__add_label(const struct hists *hists, u32 label, struct buf *out);

#endif
