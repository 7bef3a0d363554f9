/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A haul is a copy of what the rings held at one time. For the unwinder it has only the used part
 * of each stack dump. It can also leave a large dump in its ring, and keep a gap for it: unwinding
 * reads a few words of a dump, which is far less work than copying it.
 *
 * Whoever leaves dumps has to keep their room in the rings until the gaps are filled or the haul
 * is done with. One thread may fill the gaps while another reads the rest of the haul.
 */
#ifndef LIVEPERF_RECORD_HAUL_H
#define LIVEPERF_RECORD_HAUL_H

#include "record/ring.h"

/* A smaller dump is always copied. */
#define MIN_LEFT_DUMP 4096

/* A sample whose dump is still in its ring. */
struct gap {
	u64 offset;		/* of the sample, in the haul's records */
	struct record original; /* in the ring */
	struct span dump;	/* which is a part of that */
};

/* A zeroed one is empty. */
struct haul {
	struct buf records;
	u64_vec ends;	  /* in ->records, of what each ring had */
	size_t nr_first;  /* how many of those are from the first of two passes; see rounds.h */
	u64 time;	  /* when it began, if the events' clock can be read; or 0 */
	bool overflowing; /* a ring was full */
	VEC(struct gap) gaps;
	struct haul *next;
};

enum dump_handling {
	DUMPS_WHOLE,
	DUMPS_TRIMMED,
	DUMPS_LEFT, /* the large ones; the others are trimmed */
};

/* Deletes a list of them. */
void hauls__delete(struct haul *haul);
void haul__clear(struct haul *haul);

/* Adds what has arrived in @ring, and frees no room there. DUMPS_WHOLE needs no @layout. */
void haul__add_ring(struct haul *haul, struct ring *ring, const struct recording *layout,
		    enum dump_handling handling);
/* Returns the gap of @record, which may be anywhere, or NULL if it has none in this haul. */
const struct gap *haul__find_gap(const struct haul *haul, const struct record *record);
void haul__fill_gaps(struct haul *haul);

#endif
