/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sample's call stack, from whatever it has: the kernel's chain, user frames that were sent
 * later, the link register, branch records, or registers and a stack dump. A walker belongs to
 * one thread.
 */
#ifndef LIVEPERF_PROFILE_WALKER_H
#define LIVEPERF_PROFILE_WALKER_H

#include "profile/resolver.h"
#include "unwind/unwind.h"

#define MAX_STACK_DEPTH 8192

/* No stack dump was unwound. */
#define UNWIND_NOT_TRIED NR_UNWIND_ENDS

/* A chain that we unwound and wrote ends with this plus an enum unwind_end, if it ended early. */
#define CUT_STACK_MARK (-UINT64_C(8192))

/* Why a stack lacks its outer frames: an enum unwind_end, where 0 is none, or one of these. */
enum {
	/* The chain is just as long as the kernel would make one. */
	CUT_AT_KERNEL_LIMIT = NR_UNWIND_ENDS,
	/* No cut: it is longer than that, so the recorder has written chains of its own. */
	CUT_NONE_PAST_LIMIT,
};

struct step {
	u64 addr; /* as the processor had it */
	u32 frame;
	u8 cpumode;
};

struct walker {
	const struct session *session;
	struct resolver resolver;
	enum unwind_method method;
	size_t max_depth;
	struct unwinder *unwinder;	  /* made when it is first needed */
	const struct unwind_guide *guide; /* the caller may set it */

	/* The sample in hand. */
	struct task_state *task;
	struct when when;
	struct step *steps; /* innermost first */
	size_t depth;
	enum unwind_end end;
	struct unwind_frame *unwound; /* the last ->nr_unwound of the steps */
	size_t nr_unwound;
	u32 last_code;	       /* the latest dso that was found not to be data */
	struct validity valid; /* of the callers, unless they were unwound */
};

void walker__init(struct walker *walker, const struct session *session, struct frame_table *table,
		  enum unwind_method method, size_t max_depth);
void walker__exit(struct walker *walker);

/* Takes the sample at @position in hand. */
static inline void walker__begin(struct walker *walker, const struct sample *sample, u64 position)
{
	walker->when = session__when(walker->session, sample->time, position, walker->when.moment);
	walker->task = resolver__task(&walker->resolver, sample->pid, sample->tid, walker->when);
}

/* Valid until the next lookup. */
static inline const struct resolved *walker__place(struct walker *walker, u8 cpumode, u64 addr)
{
	u32 space = resolver__space(&walker->resolver, walker->task, cpumode);

	return resolver__address(&walker->resolver, space, cpumode, ADDRESS_EXACT, addr,
				 walker->when);
}

static inline u32 walker__frame(struct walker *walker, u8 cpumode, u64 addr)
{
	return walker__place(walker, cpumode, addr)->frame;
}

/* For a branch or data address, which does not say whose it is. */
u32 walker__any_frame(struct walker *walker, u64 addr);

/* Fills ->steps, ->depth and ->end. */
void walker__walk(struct walker *walker, const struct evsel *evsel, const struct sample *sample);
/* Whether and why the stack of the sample in hand is cut, once ->end is set. */
u32 walker__cut(const struct walker *walker, const struct evsel *evsel,
		const struct sample *sample);

#endif
