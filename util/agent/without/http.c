// SPDX-License-Identifier: GPL-2.0-only
/* For a build without libcurl's headers. No connection is ever made, so only the first is reached.
 */
#include "agent/http.h"

int http__new(const struct server *server __maybe_unused,
	      bool (*gives_up)(void *ctx) __maybe_unused, void *ctx __maybe_unused,
	      struct http **http __maybe_unused, struct error *err)
{
	return error__set(
		err, -EOPNOTSUPP,
		"this build cannot send profiles; build it with libcurl4-openssl-dev, or use --dir");
}

void http__delete(struct http *http __maybe_unused)
{
}

const char *http__address(const struct http *http __maybe_unused)
{
	return "";
}

void http__post(struct http *http __maybe_unused, const struct request *request __maybe_unused,
		const label_vec *headers __maybe_unused, struct reply *reply)
{
	*reply = (struct reply){ 0 };
}
