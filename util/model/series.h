/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A series is several slices that are read as one recording. Nothing is copied: the recording owns
 * the open slices, and lists their segments, chunks and side-band records one slice after another,
 * in the order of time. Its events and its header are those of one slice.
 *
 * Each slice describes the machine anew, with times that can lie long before its samples. So the
 * side-band records ascend only within a slice, and those of each begin with a RECORD_SLICE_START.
 */
#ifndef LIVEPERF_MODEL_SERIES_H
#define LIVEPERF_MODEL_SERIES_H

#include "base/str.h"
#include "format/recording.h"

struct series {
	const char *name; /* for messages about the whole */
	str_vec paths;	  /* in any order */
	bool may_shrink;  /* their recorder may remove old ones meanwhile, and that is no error */
};

/* Refuses slices that cannot be one profile. Whatever it returns, the recording is to be closed. */
int recording__open_series(struct recording *recording, const struct series *series,
			   const struct recording_options *options, struct error *err);

#endif
