/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The thread that empties a spool of parcels into a server, the oldest first. Nothing ever waits
 * for the server but this thread. Its functions are safe across threads. It must not move.
 */
#ifndef LIVEPERF_AGENT_SENDER_H
#define LIVEPERF_AGENT_SENDER_H

#include "agent/http.h"
#include "agent/spool.h"
#include "base/parallel.h"

struct sender_totals {
	u64 accepted, refused, failed; /* requests */
	u64 bytes;		       /* of the accepted ones */
	u64 damaged;		       /* files */
	u64 last_accepted;	       /* in nanoseconds since 1970; 0 for never */
};

/* A zeroed sender has not started. */
struct sender {
	const struct server *server;
	struct spool *spool;
	struct diag *diag;
	u64 period;
	struct http *http;
	struct task task;

	/* The thread's own. */
	label_vec headers;
	struct arena arena;
	bool has_fresh_headers;
	unsigned int failures;	 /* in a row */
	struct u64map logged_at; /* the second, by status */
	bool has_told_of_outage;
	u64 not_before; /* by the monotonic clock, as the server has asked */

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t news;
	bool has_news;
	u64 stop_at; /* by the monotonic clock; 0 until it is to stop */
	u64 too_large, too_large_until;
	struct sender_totals totals;
};

/* The @period sets the pace of retries. Whatever this returns, sender__exit() is due. */
int sender__init(struct sender *sender, const struct server *server, u64 period, struct diag *diag,
		 struct error *err);
void sender__exit(struct sender *sender);

int sender__start(struct sender *sender, struct spool *spool, struct error *err);
/* The spool has something new. */
void sender__wake(struct sender *sender);
/* Lets it go on for at most @grace_ns, and no further than the first failure. */
void sender__stop(struct sender *sender, u64 grace_ns);
struct sender_totals sender__totals(struct sender *sender);
/* Returns the least size that has lately been refused as too large, or UINT64_MAX. */
u64 sender__too_large(struct sender *sender);

/* Returns the wait after so many @failures in a row. @chance is any random number. */
u64 backoff__wait(u64 period, unsigned int failures, u32 chance);

#endif
