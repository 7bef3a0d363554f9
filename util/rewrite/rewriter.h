/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies a recording to a new file or pipe, with changes. Whatever is not changed is carried
 * through as it is, known or not. The output appears only when it is whole.
 *
 *	rewriter__init(), change what is to be changed, rewriter__write(), rewriter__exit()
 */
#ifndef LIVEPERF_REWRITE_REWRITER_H
#define LIVEPERF_REWRITE_REWRITER_H

#include "format/writer.h"
#include "profile/session.h"

/* A record to add: before the first one of that time or later, or after that position. */
struct insertion {
	u64 key;
	size_t offset, size; /* in ->inserted */
};

struct rewriter {
	const struct session *session;
	struct span *attrs;   /* by event; the originals at first */
	struct bundle bundle; /* the recording's own at first; empty a member to drop it */
	VEC(struct build_id_entry) build_ids; /* to add to the recording's own */
	struct u64map dropped;		      /* the positions of records to leave out */
	VEC(struct insertion) insertions;     /* ascending */
	struct buf inserted;
	/*
	 * If it returns true, what it has added to @out stands in for the sample, and for its
	 * deferred call chain. May be NULL.
	 */
	bool (*edit_sample)(void *ctx, const struct record *record, u64 position, struct buf *out);
	void *ctx;
	int zstd_level;
	struct arena arena;
};

void rewriter__init(struct rewriter *rewriter, const struct session *session);
void rewriter__exit(struct rewriter *rewriter);

/* Writes the copy. "-", a pipe or a device gets the pipe format. It never replaces the input. */
int rewriter__write(struct rewriter *rewriter, const char *path, struct error *err);
int rewriter__check_output(const struct recording *recording, const char *path, struct error *err);

#endif
