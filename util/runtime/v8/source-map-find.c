// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/source-map.h"

#include <resolv.h>
#include <strings.h>
#include <unistd.h>

#include "base/rooted.h"
#include "base/str.h"
#include "host/process.h"
#include "runtime/v8/url.h"

#define BLANKS " \t"
/* The largest map in base64, and what comes before it in a comment. */
#define MAX_TAIL_SIZE (SOURCE_MAP_MAX_SIZE / 3 * 4 + 1024)

/*
 * Returns the URL that is in @tail, which it ends there, or NULL. If a quote or more code follows,
 * this is no comment, but a string in a program that writes such comments.
 */
static char *url_in_comment(char *tail)
{
	const char *rest = str__after(tail, "//#", "//@");
	char *url, *end;

	rest = rest ? str__after(rest + strspn(rest, BLANKS), "sourceMappingURL=") : NULL;
	if (!rest)
		return NULL;
	url = tail + (rest - tail) + strspn(rest, BLANKS);
	end = url + strcspn(url, BLANKS "\r\n\"'`");
	if (end == url || !strchr("\r\n", end[strspn(end, BLANKS)]))
		return NULL;
	*end = '\0';
	return url;
}

/* Both return a path, to be freed, or NULL. A URL's query and fragment are no part of it. */
static char *file_of_url(const char *url, const char *directory)
{
	__autofree char *plain = xstrndup(url, strcspn(url, "?#"));

	return url__to_path(plain, directory);
}

static char *file_of_script(const char *script)
{
	return script[0] == '/' ? xstrdup(script) : file_of_url(script, NULL);
}

static char *directory_of(const char *path)
{
	return xstrndup(path, str__basename(path) - path);
}

static int decode_data_url(const char *url, struct buf *json, struct error *err)
{
	const char *comma = strchr(url, ','), *mark = ";base64";
	struct buf digits = { 0 };
	int size;

	if (!comma || (size_t)(comma - url) < strlen(mark) ||
	    strncasecmp(comma - strlen(mark), mark, strlen(mark)))
		return error__set(err, -EINVAL, "its data: URL is not in base64");
	str__unescape(comma + 1, &digits);
	/* A URL may leave out the padding, but b64_pton() wants it. */
	buf__fill(&digits, '=', -digits.len % 4);
	size = b64_pton(buf__str(&digits), (u8 *)buf__reserve(json, digits.len), digits.len);
	buf__exit(&digits);
	if (size < 0)
		return error__set(err, -EINVAL, "its base64 is damaged");
	json->len += size;
	return 0;
}

static int load_inline(const char *script, const char *url, const char *directory,
		       struct source_map **map, struct error *err)
{
	struct buf json = { 0 };
	struct error cause;
	int ret = decode_data_url(url, &json, &cause);

	if (!ret)
		ret = source_map__parse(buf__span(&json), directory, map, &cause);
	buf__exit(&json);
	return ret ? error__set(err, ret, "the source map in %s: %s", script, cause.text) : 0;
}

static int explain_failure(int code, struct error *err)
{
	switch (code) {
	case -ENOTDIR:
	case -ENAMETOOLONG:
		return error__set(err, -ENOENT, "%s", strerror(-code));
	case -EFBIG:
		return error__set(err, code, "it is larger than %d MiB", SOURCE_MAP_MAX_MIB);
	case -EISDIR:
	case -ENODEV:
		return error__set(err, code, "it is not a regular file");
	case -EMLINK:
		return error__set(err, code, "it is behind a symbolic link of another user");
	default:
		return error__set(err, code, "%s", strerror(-code));
	}
}

static int read_file(pid_t pid, const char *path, struct buf *json, struct error *err)
{
	__autofree char *root = process__root_path(pid);
	struct stat st;
	int fd, ret = 0;

	if (!str__ends(path, ".map") && !str__ends(path, ".json"))
		return error__set(err, -EINVAL, "its name ends in neither .map nor .json");
	fd = rooted__open_guarded(root, path, &st);
	if (fd == -ENOENT && access(root, F_OK))
		return error__set(err, -ESRCH, "process %d has ended", pid);
	if (fd < 0)
		return explain_failure(fd, err);
	if ((u64)st.st_size > SOURCE_MAP_MAX_SIZE)
		ret = -EFBIG;
	else if (st.st_size) /* a file of /proc seems empty, and reading it can have effects */
		ret = file__read_fd(fd, SOURCE_MAP_MAX_SIZE, json);
	close(fd);
	return ret ? explain_failure(ret, err) : 0;
}

static int load_file(pid_t pid, const char *path, struct source_map **map, struct error *err)
{
	__autofree char *directory = directory_of(path);
	struct buf json = { 0 };
	struct error cause;
	int ret = read_file(pid, path, &json, &cause);

	if (!ret)
		ret = source_map__parse(buf__span(&json), directory, map, &cause);
	buf__exit(&json);
	return ret ? error__set(err, ret, "the source map %s: %s", path, cause.text) : 0;
}

int source_map__find(pid_t pid, const char *script, struct span tail, struct source_map **map,
		     struct error *err)
{
	__autofree char *file = file_of_script(script);
	__autofree char *directory = file ? directory_of(file) : NULL;
	__autofree char *comment = NULL, *path = NULL;
	const char *url;

	*map = NULL;
	if (tail.size > MAX_TAIL_SIZE)
		return error__set(err, -EFBIG, "the source map in %s: it is larger than %d MiB",
				  script, SOURCE_MAP_MAX_MIB);
	comment = xstrndup(tail.size ? (const char *)tail.data : "", tail.size);
	url = url_in_comment(comment);
	if (url && !strncasecmp(url, "data:", strlen("data:")))
		return load_inline(script, url, directory, map, err);
	if (url)
		path = file_of_url(url, directory);
	else if (file)
		path = xasprintf("%s.map", file);
	if (path)
		return load_file(pid, path, map, err);
	if (url && (directory || url__has_scheme(url)))
		return error__set(
			err, -EREMOTE,
			"the source map of %s: it is not a local file, and is not fetched", script);
	return error__set(err, -ENOENT, "%s has no source map", script);
}

bool script_file__has_changed(pid_t pid, const char *script, u64 length, u64 sum)
{
	/* A unit of UTF-16 takes up to three bytes, and so does a mark of the byte order. */
	const u64 max_size = 3 * (length + 1);
	__autofree char *root = process__root_path(pid), *file = file_of_script(script);
	struct buf text = { 0 };
	struct stat st;
	int fd = file ? rooted__open_guarded(root, file, &st) : -ENOENT, ret = 0;
	u64 found = 0;

	if (fd < 0)
		return false;
	if (st.st_size && (u64)st.st_size <= max_size)
		ret = file__read_fd(fd, max_size, &text);
	close(fd);
	for (size_t i = 0; i < text.len; i++)
		found = script_sum__add(found, (u8)text.data[i]);
	buf__exit(&text);
	return !ret && found != sum;
}
