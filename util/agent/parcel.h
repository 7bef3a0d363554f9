/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A parcel is the requests of one period, as the spool keeps them. Documentation/file-format.txt
 * has the layout. Each request has a byte that says what became of it, and is changed in place.
 */
#ifndef LIVEPERF_AGENT_PARCEL_H
#define LIVEPERF_AGENT_PARCEL_H

#include "base/buf.h"
#include "base/vec.h"

/* Files hold these numbers. */
enum request_state {
	REQUEST_WAITING,
	REQUEST_ACCEPTED,
	REQUEST_REFUSED,
	NR_REQUEST_STATES,
};

struct request {
	enum request_state state;
	size_t state_offset; /* in the parcel; only parcel__decode() sets it */
	u64 start, end;	     /* in nanoseconds since 1970 */
	u64 nr_samples;
	u64 plain_size; /* of the body without compression */
	bool is_gzipped;
	const char *name; /* Pyroscope's, with the labels; "" for OTLP */
	struct span body;
};

typedef VEC(struct request) request_vec;

/* Appends a waiting request to @parcel, which is empty at first. */
void parcel__add(struct buf *parcel, const struct request *request);
/* The requests point into @parcel. -EINVAL if it is damaged, -ENOEXEC if it is no parcel. */
int parcel__decode(struct span parcel, request_vec *requests);

#endif
