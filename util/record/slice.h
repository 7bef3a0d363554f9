/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A slice is one output file. A recording has one, or with --switch-output several, and each of
 * them can be read without the others. One thread at a time may use a slice.
 */
#ifndef LIVEPERF_RECORD_SLICE_H
#define LIVEPERF_RECORD_SLICE_H

#include "format/writer.h"
#include "record/record-file.h"
#include "record/ring.h"
#include "record/stage.h"

/* These stay valid after the slice is closed. */
struct slice_totals {
	u64 samples;
	u64 first_time, last_time; /* of the samples */
	u64 file_size;		   /* known once it is finished, as are the next two */
	u64 raw_size, packed_size; /* of the records, before and after compression */
};

/* A zeroed slice is closed. */
struct slice {
	bool is_open;
	struct record_file file;
	struct writer writer;
	const struct recording *layout;
	struct slice_totals totals;
};

/* Creates the file and writes its header, which declares the events in @layout. */
int slice__open(struct slice *slice, const struct stage_context *ctx,
		const struct recording *layout, const struct rings *rings, struct error *err);
/* Writes the features, after which the file is complete. */
int slice__finish(struct slice *slice, struct error *err);
/* Releases it, whether or not it was finished. */
void slice__close(struct slice *slice);

/* Tells readers that all that existed when the slice began has been described. */
void slice__end_description(struct slice *slice);
/* Returns the first failure to write, or 0. */
int slice__check(const struct slice *slice, struct error *err);

/*
 * Both keep a file in the slice's bundle (format/bundle.h), unless the slice is a pipe, which has
 * no place for one. The first copies @data, and the second needs it until the slice is finished.
 */
void slice__add_member(struct slice *slice, const char *name, struct span data);
void slice__borrow_member(struct slice *slice, const char *name, struct span data);
/* Borrows a file that is made of @nr @parts. */
void slice__borrow_member_parts(struct slice *slice, const char *name, const struct span *parts,
				size_t nr);
/* Borrows a program or library. A pipe gets it at once, in pieces (format/pieces.h). */
void slice__lend_file(struct slice *slice, const char *name, struct span data);

#endif
