// SPDX-License-Identifier: GPL-2.0-only
#include "agent/server.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/str.h"

#define OTLP_PATH	   "/v1development/profiles"
#define PYROSCOPE_PATH	   "/ingest"
#define DEFAULT_TIMEOUT_MS 10000
#define MAX_HEADERS_SIZE   65536

struct variable {
	const char *name;
	const char *value; /* NULL if it is unset or empty */
};

static struct variable variable__get(const char *name)
{
	const char *value = getenv(name);

	return (struct variable){ name, value && *value ? value : NULL };
}

/* The variable for profiles goes before the one for all signals. */
static struct variable server__variable(struct server *server, const char *word)
{
	struct variable own = variable__get(
		arena__printf(&server->arena, "OTEL_EXPORTER_OTLP_PROFILES_%s", word));

	return own.value ?
		       own :
		       variable__get(arena__printf(&server->arena, "OTEL_EXPORTER_OTLP_%s", word));
}

static bool header__is_valid(const struct label *header)
{
	return *header->key &&
	       !header->key[strspn(header->key, LETTERS DIGITS "!#$%&'*+-.^_`|~")] &&
	       text_is_printable(header->value, strlen(header->value));
}

size_t headers__parse(label_vec *headers, const char *text, struct arena *arena)
{
	char *rest = arena__strdup(arena, text), *line;

	for (size_t number = 1; (line = strsep(&rest, "\n")); number++) {
		size_t len = strlen(line);
		struct label header;

		while (len && strchr(" \t\r", line[len - 1]))
			line[--len] = '\0';
		if (!len || *line == '#')
			continue;
		header.key = strsep(&line, ":");
		if (!line)
			return number;
		header.value = line + strspn(line, " \t");
		if (!header__is_valid(&header))
			return number;
		vec__push(headers, header);
	}
	return 0;
}

int server__read_headers(const struct server *server, struct arena *arena, label_vec *headers,
			 struct error *err)
{
	const char *path = server->headers_file;
	struct buf text = { 0 };
	int ret = path ? file__read(path, MAX_HEADERS_SIZE, &text) : 0;
	size_t wrong;

	vec__for_each(header, &server->headers)
		vec__push(headers, *header);
	wrong = ret ? 0 : headers__parse(headers, buf__str(&text), arena);
	if (!ret && !wrong && strlen(buf__str(&text)) < text.len)
		ret = -EILSEQ;
	buf__exit(&text);
	if (ret)
		return error__set(err, ret,
				  "%s: cannot read it: %s; give --headers-file a small text file",
				  path, strerror(-ret));
	if (wrong)
		return error__set(err, -EINVAL, "%s: line %zu is no header; write 'Name: value'",
				  path, wrong);
	return 0;
}

static int server__add_headers(struct server *server, struct variable variable, struct error *err)
{
	bool is_valid = !labels__parse(&server->headers, variable.value ?: "", &server->arena);

	vec__for_each(header, &server->headers)
		is_valid &= header__is_valid(header);
	if (is_valid)
		return 0;
	return error__set(
		err, -EINVAL,
		"%s is no list of headers; write name=value,name=value, with %%2C for a comma",
		variable.name);
}

static int server__find_file(struct server *server, const char *word, const char **path,
			     struct error *err)
{
	struct variable variable = server__variable(server, word);

	*path = variable.value;
	if (!*path || !access(*path, R_OK))
		return 0;
	/* Somebody may have put the key itself there. */
	return error__set(err, error__errno(), "%s: cannot read its file: %m; name one in PEM",
			  variable.name);
}

static int server__configure_connection(struct server *server, struct error *err)
{
	struct variable timeout = server__variable(server, "TIMEOUT");

	server->timeout_ms = DEFAULT_TIMEOUT_MS;
	if (timeout.value &&
	    (str__to_u64(timeout.value, &server->timeout_ms) || server->timeout_ms > INT_MAX))
		return error__set(err, -EINVAL, "%s takes milliseconds, not '%s'", timeout.name,
				  timeout.value);
	return server__find_file(server, "CERTIFICATE", &server->ca_file, err) ?:
		       server__find_file(server, "CLIENT_CERTIFICATE", &server->certificate_file, err) ?:
		       server__find_file(server, "CLIENT_KEY", &server->key_file, err) ?:
		       server__add_headers(server, variable__get("LIVEPERF_AGENT_HEADERS"), err);
}

static int server__configure_otlp(struct server *server, struct error *err)
{
	struct variable protocol = server__variable(server, "PROTOCOL");
	struct variable compression = server__variable(server, "COMPRESSION");

	if (protocol.value && strcmp(protocol.value, "http/protobuf") != 0)
		return error__set(
			err, -EINVAL,
			"%s is '%s'; set it to http/protobuf, and use the server's HTTP port, usually 4318",
			protocol.name, protocol.value);
	if (compression.value && !str__is_any(compression.value, STR_LIST("gzip", "none")))
		return error__set(err, -EINVAL, "%s takes gzip or none, not '%s'", compression.name,
				  compression.value);
	server->compresses = !compression.value || !strcmp(compression.value, "gzip");
	return server__add_headers(server, server__variable(server, "HEADERS"), err);
}

int server__init(struct server *server, const struct server_options *options,
		 bool may_use_variables, struct error *err)
{
	*server = (struct server){ .url = options->otlp ?: options->pyroscope,
				   .origin = options->otlp ? "--otlp" : "--pyroscope",
				   .path = options->pyroscope ? PYROSCOPE_PATH : OTLP_PATH,
				   .headers_file = options->headers_file,
				   .compresses = true };
	if (options->otlp && options->pyroscope)
		return error__set(
			err, -EINVAL,
			"--otlp and --pyroscope exclude each other; a Collector can pass profiles on to both");
	if (server->url && strpbrk(server->url, "@?"))
		return error__set(
			err, -EINVAL,
			"%s: every user can read a command line, so its URL may have no password or query; use --headers-file",
			server->origin);
	if (!server->url && may_use_variables) {
		struct variable endpoint = server__variable(server, "ENDPOINT");

		server->url = endpoint.value;
		server->origin = endpoint.name;
		if (strstr(endpoint.name, "_PROFILES_"))
			server->path = "";
	}
	if (!server->url)
		return 0;
	server->protocol = options->pyroscope ? PROTOCOL_PYROSCOPE : PROTOCOL_OTLP;
	return server__configure_connection(server, err) ?:
		       options->pyroscope		 ? 0 :
							   server__configure_otlp(server, err);
}

void server__exit(struct server *server)
{
	vec__exit(&server->headers);
	arena__exit(&server->arena);
}
