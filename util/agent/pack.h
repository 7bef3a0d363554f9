/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a period's samples into requests that are within a server's limits. */
#ifndef LIVEPERF_AGENT_PACK_H
#define LIVEPERF_AGENT_PACK_H

#include "agent/server.h"

/* Pyroscope never takes more than its burst of 2 MB at once, and it can be behind a Collector. */
#define DEFAULT_REQUEST_SIZE (1536 << 10)
#define MIN_REQUEST_SIZE     (16 << 10)

/* Sets what the server wants of @set, which is not finished yet. */
void server__shape(const struct server *server, struct sample_set *set);
/* Fills @parcel. No request is over @max_size uncompressed, unless it has a single stack. */
void server__pack(const struct server *server, const struct sample_set *set, size_t max_size,
		  struct buf *parcel);

#endif
