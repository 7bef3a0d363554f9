/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Capture without BPF. A watcher is a thread that is tied to the CPU of one ring, and that the
 * kernel signals at each sample there. It wakes on that CPU as the sample's interrupt ends, so the
 * sampled thread has seldom run on when its stack is read. It looks into the ring and takes nothing
 * out.
 *
 * The functions here are for the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_WATCHERS_H
#define LIVEPERF_RECORD_INTERPRETED_WATCHERS_H

#include "format/recording.h"
#include "record/drainer.h"
#include "record/interpreted/readings.h"
#include "record/interpreted/table.h"

struct watchers;

/* All of it is borrowed. */
struct watchers_setup {
	const struct evlist *events;
	const struct recording *layout; /* of the records in the rings */
	struct drainer *drainer;
	struct interpreted_table *table;
	struct readings *readings;
};

/* Returns whether the samples of @event get the frames of interpreters. */
bool event__takes_lang_frames(const struct event *event);

/* They begin with the samples that are still in the rings. */
int watchers__start(const struct watchers_setup *setup, struct watchers **watchers);
/*
 * Ends and frees them; takes NULL too. Returns false if one is held up in a read. That one uses the
 * table and the readings if it ever goes on, so they must not be freed.
 */
bool watchers__stop(struct watchers *watchers);

/* Waits a moment, if need be, for the readings of all samples that have been drained. */
void watchers__catch_up(struct watchers *watchers);

#endif
