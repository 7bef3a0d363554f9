/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The user's choice of threads, dsos, symbols and times. A zeroed filter passes everything. Once
 * it is set up it is safe across threads.
 */
#ifndef LIVEPERF_PROFILE_FILTER_H
#define LIVEPERF_PROFILE_FILTER_H

#include "profile/profile.h"

struct filter {
	struct strpool comms, dsos, symbols;
	struct u64map pids, tids, evsels, parallelism;
	const char *symbol_part;
	bool with_parent;
	u32_vec cpus;
	VEC(struct time_range) times;
};

/* Each is a list separated by commas, or NULL. "file://PATH" in a list of names reads that file. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids, *cpus, *times, *parallelism;
	const char *symbol_part; /* not a list; it is borrowed */
	bool with_parent;
};

int filter__init(struct filter *filter, const struct filter_options *options,
		 const struct recording *recording, struct error *err);
void filter__exit(struct filter *filter);

/* Whether every event that has samples has this PERF_SAMPLE_* field. */
bool recording__samples_have(const struct recording *recording, u64 field);

bool recording__has_callchains(const struct recording *recording);
/* Whether context switches were recorded, with their times. */
bool recording__has_switches(const struct recording *recording);
/* Whether it was made with --wall, or is being read with it. */
bool recording__has_wall(const struct recording *recording);
/* Returns 0 if so, for an option that needs the states of threads. */
int recording__check_states(const struct recording *recording, struct error *err);

/* CPUs and times drop samples as the profile is built; the rest only hide them from a view. */
void filter__restrict(const struct filter *filter, struct profile_options *options);
bool filter__passes_context(const struct filter *filter, const struct profile *profile,
			    const struct context *context);
bool filter__passes_site(const struct filter *filter, const struct profile *profile,
			 const struct site *site);

static inline bool filter__passes_evsel(const struct filter *filter, u32 evsel)
{
	return !filter->evsels.nr || u64map__get(&filter->evsels, evsel) != NO_ID;
}

/* Both the context and the site, for a row or a sample. */
static inline bool filter__passes(const struct filter *filter, const struct profile *profile,
				  u32 context, u32 frame)
{
	return filter__passes_context(filter, profile, &profile->contexts.items[context]) &&
	       filter__passes_site(filter, profile,
				   profile__outer_site(profile, profile__frame(profile, frame)));
}

static inline bool filter__hides_any(const struct filter *filter)
{
	return filter->comms.strings.nr || filter->dsos.strings.nr || filter->symbols.strings.nr ||
	       filter->pids.nr || filter->tids.nr || filter->evsels.nr || filter->symbol_part ||
	       filter->with_parent || filter->parallelism.nr;
}

#endif
