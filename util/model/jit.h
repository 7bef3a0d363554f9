/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A jitdump's loads on the recording's clock: which code was at an address at a time. A function
 * owns its code bytes and nothing more.
 */
#ifndef LIVEPERF_MODEL_JIT_H
#define LIVEPERF_MODEL_JIT_H

#include "base/sort.h"
#include "format/jitdump.h"
#include "format/recording.h"
#include "model/space.h"
#include "object/dso/dso.h"

enum jit_clock {
	JIT_CLOCK_SAME,
	JIT_CLOCK_TSC,
	JIT_CLOCK_UNKNOWN, /* only an address that one function ever had can be named */
};

/* Where a load is in the first slice of a series that has it. */
struct jit_original {
	u64 offset;
	u32 dso;
};

struct jit {
	struct dso *dso;
	u32 dso_id;
	u32 space;  /* the one that announced it */
	u64 marker; /* the position of the record that did */
	enum jit_clock clock;
	bool lags;		  /* its runtime may have compiled code that it does not list */
	u64 tear;		  /* but only after this time */
	VEC(struct keyed) births; /* a load by its time, one for each range of the timeline */
	struct timeline timeline;
	struct jit_original *originals; /* by load; NULL except in a series */
};

void jit__exit(struct jit *jit);
/* Reads the dump, or with @live what has been added to it. Dumps may be updated in parallel. */
void jit__update(struct jit *jit, const struct recording *recording, bool live);

/* When a load happened, on the recording's clock; 0 if that is not known. */
u64 jit__time(const struct jit *jit, const struct recording *recording,
	      const struct jit_load *load);

/* Who is asking. Forked workers can write to their parent's dump, each under its own pid. */
struct jit_viewer {
	s32 pid;
	u64 forked;  /* when it parted from the dump's owner; UINT64_MAX for the owner itself */
	bool shared; /* the code is in memory that they all share */
};

/* An index in ->births, or NO_ID. Narrows @valid. */
u32 jit__find(const struct jit *jit, const struct jit_viewer *viewer, u64 addr, u64 time,
	      struct validity *valid);

#endif
