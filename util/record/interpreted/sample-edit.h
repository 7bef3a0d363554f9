/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a sample anew with the frames of its reading. Zero an editor; it belongs to one thread. */
#ifndef LIVEPERF_RECORD_INTERPRETED_SAMPLE_EDIT_H
#define LIVEPERF_RECORD_INTERPRETED_SAMPLE_EDIT_H

#include "record/generated-code.h"
#include "record/interpreted/splice.h"

struct sample_editor {
	u64 nr_edited, nr_unmatched;
	u64 nr_without_callers; /* whose frame pointers did not lead to the interpreter's loop */

	VEC(struct native_frame) native;
	u64_vec kernel, user;
};

/* A sample, decoded, and what is known about it. */
struct sample_edit {
	const struct record *record;
	const struct evsel *evsel;
	const struct sample *sample;
	const struct reading *reading;
	struct generated_code *generated;
};

void sample_editor__exit(struct sample_editor *editor);
/*
 * Appends the new sample to @out. A sample in the interpreter's loop gets the address of the
 * language's innermost frame. Without a call chain, so does any sample in user mode.
 */
void sample_editor__edit(struct sample_editor *editor, const struct sample_edit *edit,
			 struct buf *out);

#endif
