/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The members of a bundle, a piece at a time among the records. That is how a pipe, which has no
 * trailer, carries the names of JIT code. Each piece is a RECORD_EVENT_UPDATE of a kind that other
 * readers skip; Documentation/file-format.txt has the layout.
 */
#ifndef LIVEPERF_FORMAT_PIECES_H
#define LIVEPERF_FORMAT_PIECES_H

#include "format/bundle.h"
#include "format/sample.h"

enum piece_kind {
	PIECE_MORE, /* goes at the end of its member */
	PIECE_HEAD, /* the same, but only if the member is empty so far */
	PIECE_MARK, /* has no member; no later sample needs an earlier piece */
	PIECE_LATE, /* has none either; some names will come long after their samples */
};

struct piece {
	enum piece_kind kind;
	const char *member;
	struct span bytes;
};

/* Appends as many records as it takes, in our byte order, as updates of @evsel. */
void piece__encode(const struct piece *piece, const struct evsel *evsel, struct buf *out);
/* Returns false if @record is no piece. The result points into it. */
bool piece__decode(const struct record *record, struct piece *piece);

/* The members that pieces have made. A zeroed one is empty. One thread at a time may change it. */
struct pieces {
	u64 nr_added; /* so far, marks apart */
	struct strpool names;
	VEC(struct pieced_member) members; /* by the id of their name */
	size_t nr_marks;
};

void pieces__exit(struct pieces *pieces);
/* Takes in @piece, and points @bundle at the member as it is now. */
void pieces__add(struct pieces *pieces, const struct piece *piece, struct bundle *bundle);
/* Drops all that came before the last mark, and makes @bundle hold just the rest. */
void pieces__drop_old(struct pieces *pieces, struct bundle *bundle);

#endif
