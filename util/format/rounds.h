/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts records that arrive a ring at a time into the order that matters: each comes after every
 * side-band record that is older than it, and before every one that is newer. Between two of those,
 * samples stay in the runs that they came in. Records of equal time keep their order.
 *
 * One ring is read after another, so a mapping can arrive later than a sample that needs it. But
 * once every ring has been read again, nothing can arrive that is older than the latest record
 * of the pass before. That time is the limit to release records up to.
 *
 * One thread at a time may use it.
 */
#ifndef LIVEPERF_FORMAT_ROUNDS_H
#define LIVEPERF_FORMAT_ROUNDS_H

#include "base/buf.h"
#include "base/vec.h"

struct recording;

/* Records in the order of time: one side-band record, or any number of others. */
struct run {
	struct span records;
	u64 first, last;
	bool is_sideband;
};

/* A zeroed one is empty. */
struct rounds {
	VEC(struct run) runs;
	struct buf held; /* owns the runs that were too new at the last release */
	u64 latest;	 /* the time of the newest record so far */
};

typedef void records_reader(void *ctx, struct span records);

/* A reader whose context is the struct buf to append to. */
void records__append(void *buf, struct span records);

void rounds__exit(struct rounds *rounds);
/* Borrows whole records, which @layout decodes, until the next release. */
void rounds__add(struct rounds *rounds, const struct recording *layout, struct span records);
/* Gives @reader the records up to the time @limit, and keeps a copy of the others. */
void rounds__release(struct rounds *rounds, const struct recording *layout, u64 limit,
		     records_reader *reader, void *ctx);

#endif
