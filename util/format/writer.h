/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes the perf.data container, as a file or as a pipe stream. It knows nothing of what the
 * events, records and features mean.
 *
 * Add events and features, begin, write records, add more features, finish, exit. From begin on,
 * a file can be read whatever happens: a killed writer leaves a data size of 0, and after a failed
 * write, finish keeps the whole records and the features that fit. Functions return 0 or a
 * negative errno, and the first failure sticks. The caller owns the descriptor. One thread at a
 * time may use a writer.
 */
#ifndef LIVEPERF_FORMAT_WRITER_H
#define LIVEPERF_FORMAT_WRITER_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/paged-file.h"
#include "base/vec.h"
#include "format/perf-data.h"

struct writer_options {
	bool pipe;	/* otherwise the descriptor is an empty, seekable file */
	bool swap;	/* attrs, records and features come in the other byte order */
	int zstd_level; /* 0 for no compression */
};

struct writer_event {
	struct span attr; /* a perf_event_attr, in the output's byte order */
	const u64 *ids;	  /* in the host's byte order */
	size_t nr_ids;
	const char *name; /* may be NULL */
};

struct writer_feature {
	bool present;
	VEC(struct span) pieces;
};

struct writer {
	int fd, error;
	struct writer_options options;
	bool begun;
	VEC(struct writer_event) events;
	size_t events_written;
	struct writer_feature features[FEATURE_MAX];
	u64 attr_size, attrs_offset, data_offset;
	u64 data_size;		   /* of the records written out so far */
	u64 boundaries[2];	   /* two earlier values of that, well apart */
	u64 raw_size, packed_size; /* before and after compression */
	struct paged_file file;	   /* unless it is a pipe */
	struct buf pending, unpacked, packed;
	struct ZSTD_CCtx_s *zstd;
	struct arena arena;
};

void writer__init(struct writer *writer, int fd, struct writer_options options);
void writer__exit(struct writer *writer);

/* Copies @event. One added after begin is in a pipe at once, and in a file after finish. */
void writer__add_event(struct writer *writer, const struct writer_event *event);

/*
 * Append a piece, which may be empty, to a feature. The first copies it; the second needs the
 * bytes until finish. A pipe gets features at begin and at finish, save for those that older
 * readers refuse there (bits above 32) or that do not fit in a record. With compression on, the
 * writer provides FEATURE_COMPRESSED.
 */
void writer__add_feature(struct writer *writer, unsigned int bit, struct span piece);
void writer__borrow_feature(struct writer *writer, unsigned int bit, struct span piece);
void writer__drop_feature(struct writer *writer, unsigned int bit);
/* Appends the pieces that a feature has so far to @out. */
void writer__join_feature(const struct writer *writer, unsigned int bit, struct buf *out);
/* Sends a pipe the features added so far, after which each of them can be added anew. */
int writer__send_features(struct writer *writer);

int writer__begin(struct writer *writer);
/* Whole records. Those given to the second function are never compressed. */
int writer__write(struct writer *writer, const void *records, size_t size);
int writer__write_plain(struct writer *writer, const void *records, size_t size);
int writer__finish_round(struct writer *writer);
/* Hands what is buffered to the kernel. */
int writer__flush(struct writer *writer);
/* The same, but a file that grows fast keeps back part of a page, until a call a second later. */
int writer__flush_soon(struct writer *writer);
int writer__finish(struct writer *writer);

/* Appends one of perf's own records, made a multiple of 8 bytes long, as perf 7 demands. */
void writer__encode_padded(struct buf *out, struct span record, bool swap);

/* Encoders for the contents of features. */
void writer__encode_u32(struct buf *out, u32 value, bool swap);
void writer__encode_u64(struct buf *out, u64 value, bool swap);
void writer__encode_string(struct buf *out, const char *str, bool swap);
void writer__encode_event_desc(struct buf *out, const struct writer_event *events, size_t nr,
			       bool swap);

#endif
