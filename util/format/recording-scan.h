/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that implement recording.h share. */
#ifndef LIVEPERF_FORMAT_RECORDING_SCAN_H
#define LIVEPERF_FORMAT_RECORDING_SCAN_H

#include "format/recording.h"

/* Walks the segments, expanding compressed ones, and fills the chunks and side-band list. */
int recording__scan(struct recording *recording, struct error *err);

/* Writes the records of @input to @fd, with those inside compressed records in their place. */
int records__decompress(struct span input, bool swap, int fd, struct progress *progress,
			const char **problem);

void recording__name_event(struct recording *recording, struct evsel *evsel, const char *name,
			   size_t len);
/* Takes one entry of the table of tracepoint names that old files have. */
void recording__name_event_type(struct recording *recording, struct cursor *entry);

#endif
