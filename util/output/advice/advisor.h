/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the writers of notes share: the facts by which they choose a remedy, and a way to say which
 * files a note is about. An advisor belongs to one thread.
 */
#ifndef LIVEPERF_OUTPUT_ADVICE_ADVISOR_H
#define LIVEPERF_OUTPUT_ADVICE_ADVISOR_H

#include "model/recipe.h"
#include "output/notes.h"
#include "runtime/runtime.h"

#define LARGEST_DUMP "--call-graph dwarf,65528"
#define NO_MORE	     "nothing can be done, and the frames that are shown are right"

_Static_assert(MAX_STACK_DUMP == 65528, "LARGEST_DUMP spells it out");

struct advisor {
	const struct profile *profile;
	const struct machine *machine;
	struct recipe recipe;
	bool by_time;	       /* some samples weigh by their time, so shares are of that */
	runtime_set *runtimes; /* by space; NULL until it is needed */
	struct notes *notes;
};

void advisor__init(struct advisor *advisor, const struct profile *profile, struct notes *notes);
void advisor__exit(struct advisor *advisor);

/* Returns the main runtime of the process with @space, which may be NO_ID; or NO_RUNTIME. */
enum runtime advisor__runtime(struct advisor *advisor, u32 space);

/* What shares are of: samples, or with --wall their time. */
static inline u64 profile__weigh_row(const struct profile *profile, const struct row *row)
{
	return evsel__weigh(profile__event(profile, &profile->contexts.items[row->context])->evsel,
			    row->period, row->count);
}

#define advisor__printf(advisor, ...) arena__printf(&(advisor)->notes->arena, __VA_ARGS__)

/* Returns "12.50% of samples", or "of the time" where samples weigh by that. */
const char *advisor__describe_share(struct advisor *advisor, double percent);

/* Some dsos, each with a weight. A zeroed one is empty. */
struct culprits {
	struct u64map seen;
	VEC(struct keyed) dsos;
};

/* Ignores NO_ID. */
void culprits__add(struct culprits *culprits, u32 dso, u64 weight);
void culprits__exit(struct culprits *culprits);
/* Returns the heaviest few as "a, b, c and 4 more". No more may be added afterwards. */
const char *advisor__name_culprits(struct advisor *advisor, struct culprits *culprits);

/* In unnamed.c, unread.c and cut-stacks.c. */
void advisor__note_names(struct advisor *advisor);
void advisor__note_unread(struct advisor *advisor);
void advisor__note_gaps(struct advisor *advisor);
void advisor__note_cuts(struct advisor *advisor);

/* In jit-remedy.c: what would name the generated code in @dsos. */
const char *advisor__jit_remedy(struct advisor *advisor, const struct u64map *dsos);

#endif
