/* SPDX-License-Identifier: GPL-2.0-only */
/* Where profiles go and how, from the options and OpenTelemetry's variables. */
#ifndef LIVEPERF_AGENT_SERVER_H
#define LIVEPERF_AGENT_SERVER_H

#include "agent/labels.h"

enum protocol {
	PROTOCOL_NONE,
	PROTOCOL_OTLP,
	PROTOCOL_PYROSCOPE,
};

/* As the command line has it. */
struct server_options {
	const char *otlp, *pyroscope;
	const char *headers_file;
};

/* The URL and the headers may hold secrets, and go into no message. */
struct server {
	enum protocol protocol;
	const char *url;
	const char *origin; /* the option or variable that gave it */
	const char *path;   /* to be added unless the URL ends in it */
	const char *ca_file, *certificate_file, *key_file, *headers_file; /* may be NULL */
	label_vec headers;
	u64 timeout_ms; /* 0 for none */
	bool compresses;
	struct arena arena;
};

/*
 * With @may_use_variables, they may name a server where @options do not. If nothing does, its
 * protocol is PROTOCOL_NONE. Whatever this returns, server__exit() is due.
 */
int server__init(struct server *server, const struct server_options *options,
		 bool may_use_variables, struct error *err);
void server__exit(struct server *server);

/* Appends all the headers, with those that the file has now. Their strings go in @arena. */
int server__read_headers(const struct server *server, struct arena *arena, label_vec *headers,
			 struct error *err);
/* Appends lines of "Name: value". Returns the number of the first that is none, or 0. */
size_t headers__parse(label_vec *headers, const char *text, struct arena *arena);

#endif
