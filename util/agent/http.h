/* SPDX-License-Identifier: GPL-2.0-only */
/* Posts requests to a server with libcurl, which nothing else loads. For one thread at a time. */
#ifndef LIVEPERF_AGENT_HTTP_H
#define LIVEPERF_AGENT_HTTP_H

#include "agent/parcel.h"
#include "agent/reply.h"
#include "agent/server.h"

struct http;

/* It borrows @server. A request is given up within a second once @gives_up() returns true. */
int http__new(const struct server *server, bool (*gives_up)(void *ctx), void *ctx,
	      struct http **http, struct error *err);
/* Takes NULL too. */
void http__delete(struct http *http);

/* Returns the URL without anything secret. */
const char *http__address(const struct http *http);
/* The caller frees the body of @reply. */
void http__post(struct http *http, const struct request *request, const label_vec *headers,
		struct reply *reply);

#endif
