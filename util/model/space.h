/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space through time. Mappings are only ever added: a later one covers what it
 * overlaps from its moment on, and a forked space sees its parent as of the fork.
 *
 * A moment is the number of side-band records that have taken effect.
 */
#ifndef LIVEPERF_MODEL_SPACE_H
#define LIVEPERF_MODEL_SPACE_H

#include "base/timeline.h"

struct when {
	u32 moment;
	u64 time;
};

/* The span of moments and times, both inclusive, in which an answer stays the same. */
struct validity {
	u32 first_moment, last_moment;
	u64 first_time, last_time;
};

#define ALWAYS ((struct validity){ 0, UINT32_MAX, 0, UINT64_MAX })

static inline bool validity__holds(const struct validity *valid, struct when when)
{
	return when.moment - valid->first_moment <= valid->last_moment - valid->first_moment &&
	       when.time - valid->first_time <= valid->last_time - valid->first_time;
}

static inline void validity__narrow(struct validity *valid, const struct validity *other)
{
	valid->first_moment = max(valid->first_moment, other->first_moment);
	valid->last_moment = min(valid->last_moment, other->last_moment);
	valid->first_time = max(valid->first_time, other->first_time);
	valid->last_time = min(valid->last_time, other->last_time);
}

struct mapping {
	u64 moment; /* the first that sees it */
	u64 time;
	u64 bias;	/* what turns an address into its dso's offset */
	u32 dso;	/* NO_ID where something was taken away */
	bool anonymous; /* no file says what is in it, so a runtime may */
	bool shared;
	bool is_program_text;
	bool foreign; /* it is code, and not of the program or of a plain library */
};

struct space {
	s32 pid;
	u32 parent; /* or NO_ID */
	struct when born;
	struct timeline timeline;
	VEC(struct mapping) mappings; /* one for each range of the timeline */
	u32_vec jits;		      /* the jitdumps that it announced */
	u32 perf_map;		      /* a dso, or NO_ID */
	bool changed;

	u32 program; /* the dso of the first file that it mapped as code, or NO_ID */
	u32 exec;    /* the space that the kernel loaded the program into; NO_ID if not recorded */
};

void space__exit(struct space *space);
void space__add(struct space *space, u64 start, u64 end, const struct mapping *mapping);

/* The mapping at @addr in this space alone, or NULL. Narrows @valid, which may be NULL. */
const struct mapping *space__find(const struct space *space, u64 addr, u32 moment,
				  struct validity *valid);
/* Returns whether this space has foreign code at @addr at some moment. */
bool space__ever_has_foreign_code(const struct space *space, u64 addr);

#endif
