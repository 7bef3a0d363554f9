/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reduces what a profile has to what a report can tell apart: contexts and sites to classes, which
 * its sort keys print alike, and stacks to paths. Each is worked out when it is first asked for.
 * One thread at a time may use it.
 */
#ifndef LIVEPERF_VIEW_CLASSES_H
#define LIVEPERF_VIEW_CLASSES_H

#include "view/hists.h"

/* The sites that are alike both as an entry and in a call chain. */
struct site_kind {
	u32 site_class, label, shown, unused; /* its key */
	struct spot spot;		      /* one of them */
	u32 last_entry; /* for its user: the entry that it last had, plus one */
};

/* A stack of such kinds, with inlined functions unfolded. */
struct path {
	u32 caller; /* always a lower id; NO_ID at the outermost */
	u32 kind;
};

struct classes {
	struct hists *hists; /* which gets the labels */
	const struct profile *profile;
	INTERN(struct site_kind) kinds;
	INTERN(struct path) paths;
	struct strpool values; /* a class is an id in this */
	bool by_function;      /* no key tells two sites of one function apart */

	struct strpool texts;
	struct u64map label_ids;
	struct buf scratch;
	bool filtered;
	/* These have an id plus two, so that 1 is NO_ID and 0 is not known yet. */
	u32 *site_kinds, *function_kinds, *context_classes, *stack_paths;
	u32_vec pending; /* stacks whose paths are being found */
};

void classes__init(struct classes *classes, struct hists *hists);
void classes__exit(struct classes *classes);

/* The class of @example by the keys of one scope. */
u32 classes__of(struct classes *classes, enum sort_scope scope, const struct sort_input *example);
/* NO_ID if the filter hides the context. */
u32 classes__of_context(struct classes *classes, u32 context);
u32 classes__find_kind(struct classes *classes, struct spot spot);
/* These two are only for hists with children or chains. The second finds all, which is quicker. */
u32 classes__path(struct classes *classes, u32 stack);
void classes__find_paths(struct classes *classes);

/* A site is known only once its frame is there, so the two are fetched this many steps apart. */
#define SITES_AHEAD ((size_t)8)
void classes__prefetch(const struct classes *classes, u32 frame_soon, u32 frame_later);

static inline u32 classes__kind(struct classes *classes, struct spot spot)
{
	u32 *known = &classes->site_kinds[spot.site - classes->profile->sites.items];

	if (unlikely(!*known))
		*known = classes__find_kind(classes, spot) + 2;
	return *known - 2;
}

#endif
