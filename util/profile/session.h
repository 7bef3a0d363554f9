/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording together with the machine that it describes: all that is needed to decode any
 * sample by itself. Once it is open, threads may share it. It must not be moved.
 */
#ifndef LIVEPERF_PROFILE_SESSION_H
#define LIVEPERF_PROFILE_SESSION_H

#include "base/parallel.h"
#include "model/machine.h"
#include "model/recipe.h"
#include "model/series.h"
#include "profile/head-start.h"
#include "profile/waits.h"

struct session_options {
	struct recording_options recording;
	struct machine_options machine;
	bool wants_names; /* so start on the kernel's, which can take longer than all the rest */
	const char *symfs, *buildid_dir, *debuginfod; /* as in struct locator */
	bool no_source_maps;			      /* likewise */
};

struct session {
	struct recording recording;
	struct locator locator;
	struct locator *slice_locators; /* for a series: the same, with each slice's bundle */
	struct machine machine;
	struct recipe recipe; /* the owner of a live session may set it */
	u32 first_moment;     /* before the side-band records that the recording has now */
	/* If only some events have times: how many side-band records hold from each position on. */
	VEC(struct keyed) untimed;

	struct u64map
		deferred; /* a call chain's index in the side-band list, by thread and cookie */
	struct u64map deltas_by_position; /* where a sample's counter deltas start */
	u64_vec deltas;
	struct read_totals counters;
	struct waits waits; /* empty, unless its owner has built it */

	struct u64map cgroup_by_id;
	struct strpool cgroups;

	u64 lost_samples, lost_records, lost_chunks;
	u64 lost_in_slices; /* the sum of what session__lost() is for each slice alone */
	struct buf buildid_dir;
	struct head_start head_start;
};

/* Whatever these return, the session is to be closed. */
int session__open(struct session *session, const char *path, const struct session_options *options,
		  struct error *err);
/* The same for several slices as one recording. */
int session__open_series(struct session *session, const struct series *series,
			 const struct session_options *options, struct error *err);
/* A session with no file, for records that are being made, with the events of @layout. */
int session__open_live(struct session *session, const struct recording *layout,
		       const struct session_options *options, struct error *err);

/* The next three are for live/live.h. This takes the machine on through the recording's batch. */
void session__apply_batch(struct session *session);
/* Replaces the machine with one that knows nothing yet. */
void session__renew_machine(struct session *session, const struct machine_options *options);
/* Forgets how many records there have been, and what their counters have read. */
void session__reset_totals(struct session *session);

/* Adds a cgroup's path as printable text, or "unknown". */
void session__add_cgroup(const struct session *session, u64 id, struct buf *out);
void session__close(struct session *session);

u32 session__search_moment(const struct session *session, u64 key, u64 position);
u32 session__moment_in_series(const struct session *session, u64 key, u64 position, u32 hint);
struct when session__when_untimed(const struct session *session, u64 position);

/* The moment of the record at @position. Neighbours mostly share one, so pass the last @hint. */
static inline struct when session__when(const struct session *session, u64 time, u64 position,
					u32 hint)
{
	const struct keyed *sideband = session->recording.sideband.items;
	u64 key = recording__order_key(&session->recording, time);
	size_t index = hint - session->first_moment, nr = session->recording.sideband.nr;

	if (unlikely(!key) && session->untimed.nr)
		return session__when_untimed(session, position);
	if (unlikely(session->recording.slices.nr))
		hint = session__moment_in_series(session, key, position, hint);
	else if (index > nr || (index && sideband[index - 1].key >= key) ||
		 (index < nr && sideband[index].key <= key))
		hint = session__search_moment(session, key, position);
	return (struct when){ hint, key };
}

/* The user frames that the kernel sent after a sample, or none. */
struct words session__deferred_chain(const struct session *session, s32 tid, u64 cookie);
/* How much each counter in the sample at @position grew since it was last read; NULL if unknown. */
const u64 *session__deltas(const struct session *session, u64 position);

/* The kernel may tell of one loss in both ways. */
static inline u64 session__lost(const struct session *session)
{
	return max(max(session->lost_records, session->lost_samples), session->lost_in_slices);
}

/* The same as a percentage of the samples that there would have been. */
static inline double session__lost_percent(const struct session *session)
{
	double lost = (double)session__lost(session);

	return 100 * lost / (lost + (double)max(session->recording.counts[PERF_RECORD_SAMPLE], 1));
}

#endif
