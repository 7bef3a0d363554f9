// SPDX-License-Identifier: GPL-2.0-only
#include "agent/http.h"

#include <curl/curl.h>

#include "base/str.h"
#include "object/dynlib.h"

#define MAX_REPLY_SIZE 65536

/* Its header makes these macros, which check the types of their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(curl_easy_init) X(curl_easy_cleanup) X(curl_easy_setopt) X(curl_easy_getinfo) \
	X(curl_easy_perform) X(curl_easy_strerror) X(curl_slist_append) X(curl_slist_free_all) \
	X(curl_url) X(curl_url_cleanup) X(curl_url_dup) X(curl_url_get) X(curl_url_set) X(curl_free)
/* clang-format on */

struct http {
	struct {
		CURL_FUNCTIONS(DYNLIB_POINTER)
	} lib;
	const struct server *server;
	bool (*gives_up)(void *ctx);
	void *ctx;
	CURL *easy;
	CURLU *url;
	char *address;
	char message[CURL_ERROR_SIZE];
};

/* Returns a part of @url to be freed, which is empty if there is none. */
static char *http__url_part(const struct http *http, CURLU *url, CURLUPart part)
{
	char *text = NULL, *copy;

	http->lib.curl_url_get(url, part, &text, 0);
	copy = xstrdup(text ?: "");
	http->lib.curl_free(text);
	return copy;
}

static void http__complete_path(struct http *http)
{
	__autofree char *given = http__url_part(http, http->url, CURLUPART_PATH), *path = NULL;

	if (!*http->server->path)
		return;
	if (str__ends(given, "/"))
		given[strlen(given) - 1] = '\0';
	path = xasprintf("%s%s", given,
			 str__ends(given, http->server->path) ? "" : http->server->path);
	http->lib.curl_url_set(http->url, CURLUPART_PATH, path, 0);
}

static int http__parse_url(struct http *http, struct error *err)
{
	static const CURLUPart secrets[] = { CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY };
	const struct server *server = http->server;
	CURLU *shown;

	if (!str__after(server->url, "http://", "https://") ||
	    http->lib.curl_url_set(http->url, CURLUPART_URL, server->url, 0))
		return error__set(err, -EINVAL, "%s is no URL; give one such as http://host:%d",
				  server->origin, server->protocol == PROTOCOL_OTLP ? 4318 : 4040);
	http__complete_path(http);
	shown = http->lib.curl_url_dup(http->url);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		http->lib.curl_url_set(shown, secrets[i], NULL, 0);
	http->address = http__url_part(http, shown, CURLUPART_URL);
	http->lib.curl_url_cleanup(shown);
	return 0;
}

static size_t take_body(char *data, size_t size, size_t nr, void *ctx)
{
	struct buf *body = ctx;

	buf__add(body, data, min(size * nr, MAX_REPLY_SIZE - body->len));
	return size * nr;
}

static int on_progress(void *ctx, curl_off_t to_get __maybe_unused, curl_off_t got __maybe_unused,
		       curl_off_t to_put __maybe_unused, curl_off_t put __maybe_unused)
{
	const struct http *http = ctx;

	return http->gives_up(http->ctx);
}

/* By libcurl's defaults, the server's certificate is verified and no redirection is followed. */
static void http__configure(struct http *http)
{
	typeof(curl_easy_setopt) *set = http->lib.curl_easy_setopt;
	const struct server *server = http->server;

	set(http->easy, CURLOPT_USERAGENT, "liveperf/" PERF_VERSION);
	set(http->easy, CURLOPT_NOSIGNAL, 1L);
	set(http->easy, CURLOPT_TIMEOUT_MS, (long)server->timeout_ms);
	set(http->easy, CURLOPT_TCP_KEEPALIVE, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Without this, giving up waits for a name server. */
	set(http->easy, CURLOPT_QUICK_EXIT, 1L);
#endif
	set(http->easy, CURLOPT_ERRORBUFFER, http->message);
	set(http->easy, CURLOPT_WRITEFUNCTION, take_body);
	set(http->easy, CURLOPT_XFERINFOFUNCTION, on_progress);
	set(http->easy, CURLOPT_XFERINFODATA, http);
	set(http->easy, CURLOPT_NOPROGRESS, 0L);
	set(http->easy, CURLOPT_SSLCERT, server->certificate_file);
	set(http->easy, CURLOPT_SSLKEY, server->key_file);
	if (server->ca_file) {
		set(http->easy, CURLOPT_CAINFO, server->ca_file);
		set(http->easy, CURLOPT_CAPATH, NULL);
	}
}

int http__new(const struct server *server, bool (*gives_up)(void *ctx), void *ctx,
	      struct http **result, struct error *err)
{
	struct http *http = xcalloc(1, sizeof(*http));

	if (!dynlib__load("libcurl.so.4", CURL_FUNCTIONS, &http->lib)) {
		free(http);
		return error__set(
			err, -ENOENT,
			"sending profiles needs libcurl.so.4; install libcurl4, or use --dir");
	}
	*result = http;
	http->server = server;
	http->gives_up = gives_up;
	http->ctx = ctx;
	http->easy = http->lib.curl_easy_init();
	http->url = http->lib.curl_url();
	if (!http->easy || !http->url)
		out_of_memory();
	http__configure(http);
	return http__parse_url(http, err);
}

void http__delete(struct http *http)
{
	if (!http)
		return;
	http->lib.curl_easy_cleanup(http->easy);
	http->lib.curl_url_cleanup(http->url);
	free(http->address);
	free(http);
}

const char *http__address(const struct http *http)
{
	return http->address;
}

static CURLU *http__url_of(const struct http *http, const struct request *request)
{
	CURLU *url = http->lib.curl_url_dup(http->url);
	struct arena arena = { 0 };
	const char *const query[] = {
		arena__printf(&arena, "name=%s", request->name),
		arena__printf(&arena, "from=%" PRIu64, request->start),
		arena__printf(&arena, "until=%" PRIu64, request->end),
		"format=pprof",
		"spyName=liveperf",
	};

	for (size_t i = 0; http->server->protocol == PROTOCOL_PYROSCOPE && i < ARRAY_SIZE(query);
	     i++)
		http->lib.curl_url_set(url, CURLUPART_QUERY, query[i],
				       CURLU_APPENDQUERY | CURLU_URLENCODE);
	arena__exit(&arena);
	return url;
}

static struct curl_slist *http__headers_of(const struct http *http, const struct request *request,
					   const label_vec *headers)
{
	bool is_otlp = http->server->protocol == PROTOCOL_OTLP;
	struct curl_slist *list = http->lib.curl_slist_append(
		NULL, is_otlp ? "Content-Type: application/x-protobuf" :
				"Content-Type: application/octet-stream");

	if (is_otlp)
		list = http->lib.curl_slist_append(list, "otlp-profiles-development-version: 1");
	/* A pprof file is gzipped in itself. */
	if (is_otlp && request->is_gzipped)
		list = http->lib.curl_slist_append(list, "Content-Encoding: gzip");
	vec__for_each(header, headers) {
		__autofree char *line = xasprintf("%s: %s", header->key, header->value);

		list = http->lib.curl_slist_append(list, line);
	}
	return list;
}

static void http__take_reply(struct http *http, struct reply *reply)
{
	curl_off_t retry_after = 0;
	const char *type = NULL;

	http->lib.curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &reply->status);
	http->lib.curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &retry_after);
	http->lib.curl_easy_getinfo(http->easy, CURLINFO_CONTENT_TYPE, &type);
	reply->retry_after = max(retry_after, 0);
	reply->is_protobuf = type && str__starts(type, "application/x-protobuf");
}

void http__post(struct http *http, const struct request *request, const label_vec *headers,
		struct reply *reply)
{
	typeof(curl_easy_setopt) *set = http->lib.curl_easy_setopt;
	struct curl_slist *list = http__headers_of(http, request, headers);
	CURLU *url = http__url_of(http, request);
	CURLcode code;

	*reply = (struct reply){ .protocol = http->server->protocol,
				 .may_quote_secret = strpbrk(http->server->url, "@?") };
	set(http->easy, CURLOPT_CURLU, url);
	set(http->easy, CURLOPT_HTTPHEADER, list);
	set(http->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
	set(http->easy, CURLOPT_POSTFIELDS, request->body.data);
	set(http->easy, CURLOPT_WRITEDATA, &reply->body);
	code = http->lib.curl_easy_perform(http->easy);
	/* An answer counts even if its body is cut off. */
	http__take_reply(http, reply);
	if (reply->status < 200) {
		reply->status = 0;
		/* It quotes the URL of a proxy, with its password. */
		error__format(&reply->reason, "%s",
			      *http->message && !strchr(http->message, '@') ?
				      http->message :
				      http->lib.curl_easy_strerror(code));
	}
	set(http->easy, CURLOPT_CURLU, NULL);
	set(http->easy, CURLOPT_HTTPHEADER, NULL);
	http->lib.curl_url_cleanup(url);
	http->lib.curl_slist_free_all(list);
}
