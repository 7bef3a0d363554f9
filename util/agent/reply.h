/* SPDX-License-Identifier: GPL-2.0-only */
/* What a server has answered, and what follows from that. All of it is untrusted. */
#ifndef LIVEPERF_AGENT_REPLY_H
#define LIVEPERF_AGENT_REPLY_H

#include "agent/server.h"

#define STATUS_TOO_LARGE 413

struct reply {
	enum protocol protocol;
	long status;	     /* 0 if there was no answer */
	u64 retry_after;     /* in seconds; 0 if it does not say */
	struct error reason; /* why there was no answer */
	bool is_protobuf;
	bool may_quote_secret; /* the request had one in its URL */
	struct buf body;
};

enum verdict {
	VERDICT_ACCEPTED,
	VERDICT_LATER,	     /* the server is down or busy */
	VERDICT_REFUSED,     /* the profile is at fault, so it is never sent again */
	VERDICT_HELD,	     /* the address or the secret is, which somebody has to mend */
	VERDICT_PASSED_OVER, /* the server has trouble with this request, and may take others */
};

enum verdict reply__verdict(const struct reply *reply);
/* Returns whether an OTLP server that has accepted a request has left some of it out. */
bool reply__is_partial(const struct reply *reply);
/* Appends the status and the server's words, unless those quote one of the @headers. */
void reply__describe(const struct reply *reply, const label_vec *headers, struct buf *out);

#endif
