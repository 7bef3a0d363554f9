/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What exists on the recorded machine, as the fewest side-band records that say so. It is given
 * every record in turn, and can describe the machine to a reader that has seen none of them: the
 * next slice, or a session that starts afresh. Its size follows what exists, and not what has
 * happened.
 *
 * A zeroed census is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_LIVE_CENSUS_H
#define LIVEPERF_LIVE_CENSUS_H

#include "base/timeline.h"
#include "format/recording.h"

/* Records in the order that they came. Where they are about addresses, a later one covers. */
struct kept_records {
	VEC(struct kept_record *) all;
	size_t nr_uncovered; /* when they were last looked through */
};

struct census {
	VEC(struct counted_process) processes;
	struct u64map by_pid;
	VEC(struct keyed) exits; /* a pid and a tid by their time */
	struct kept_records kernel;
};

void census__exit(struct census *census);
/* Takes in any record that @layout decodes. They have to come in the order of format/rounds.h. */
void census__note(struct census *census, const struct recording *layout,
		  const struct record *record);
/* Forgets the threads and processes that had ended by the time @horizon. */
void census__forget(struct census *census, u64 horizon);
/* Appends the records to @out. */
void census__describe(struct census *census, const struct recording *layout, struct buf *out);

/*
 * Finds the mappings of @pid that show in @range, the latest first, in records of our byte order.
 * *@cursor begins as 0. The result is valid until the census changes.
 */
bool census__next_mapping(const struct census *census, s32 pid, struct range range, size_t *cursor,
			  struct mmap_record *mmap);
/* Returns whether @path is the first that @pid mapped after an exec that the census was told of. */
bool census__is_program(const struct census *census, s32 pid, const char *path);

#endif
