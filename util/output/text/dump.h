/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as they are: one as a line of text, all of them in full, and their counts. */
#ifndef LIVEPERF_OUTPUT_TEXT_DUMP_H
#define LIVEPERF_OUTPUT_TEXT_DUMP_H

#include "profile/session.h"

/* Adds "PERF_RECORD_MMAP2 ..." and a newline, as perf prints it. */
void dump__describe(const struct record *record, struct buf *out);

/* Prints every record in file order. Returns 0, or the negative errno of a failed write. */
int dump__records(const struct session *session, int fd);
void dump__stats(const struct recording *recording, bool empty_too, struct buf *out);

#endif
