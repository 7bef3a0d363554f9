/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pages that samples refer to, of whatever process. That takes no address space and no
 * ordering, and errs only towards too many. A zeroed set is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_SAMPLED_PAGES_H
#define LIVEPERF_RECORD_SAMPLED_PAGES_H

#include "base/sort.h"
#include "base/timeline.h"
#include "format/recording.h"

#define RECENT_PAGES 1024

struct sampled_pages {
	struct u64map epoch_by_page; /* in which each was last hit */
	u32 epoch;
	u64 recent[RECENT_PAGES];
	VEC(struct keyed) chosen; /* the pages that questions are about */
	bool is_partial;	  /* samples have more addresses, in stack dumps or branches */
	bool has_overflowed;	  /* so that every page counts as hit */
};

/* Leaves it zeroed. */
void sampled_pages__exit(struct sampled_pages *pages);
/* Takes in any record that @layout decodes. */
void sampled_pages__note(struct sampled_pages *pages, const struct recording *layout,
			 const struct record *record);
/* Makes the next hit of each page count as its first. */
void sampled_pages__renew(struct sampled_pages *pages);

/*
 * Questions are about the pages that were first hit since the last call to drop them, or about all.
 * Choose before asking. The first returns whether there are any.
 */
bool sampled_pages__choose_fresh(struct sampled_pages *pages);
void sampled_pages__choose_all(struct sampled_pages *pages);
void sampled_pages__drop_chosen(struct sampled_pages *pages);

bool sampled_pages__have_range(const struct sampled_pages *pages, struct range range);
/* Returns whether @pid has a sample with more addresses, which may be anywhere. */
bool sampled_pages__have_process(const struct sampled_pages *pages, s32 pid);

#endif
