// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/url.h"

#include <strings.h>

#include "base/str.h"

bool url__has_scheme(const char *url)
{
	return strspn(url, LETTERS) && url[strspn(url, LETTERS DIGITS "+-.")] == ':';
}

/* Returns what follows the scheme and the host, or NULL unless those stand for our own files. */
static const char *local_part(const char *url)
{
	if (url__has_scheme(url)) {
		if (strncasecmp(url, "file:/", strlen("file:/")))
			return NULL;
		url += strlen("file:");
	}
	if (!str__starts(url, "//"))
		return url;
	url = str__after(url, "//localhost", "//");
	return *url == '/' ? url : NULL;
}

/* Takes @path apart as it goes. */
static char *normalize(char *path)
{
	struct buf normal = { 0 };

	for (const char *name; (name = strsep(&path, "/"));) {
		if (!strcmp(name, "..")) {
			while (normal.len && normal.data[--normal.len] != '/')
				;
		} else if (*name && strcmp(name, ".")) {
			buf__putc(&normal, '/');
			buf__puts(&normal, name);
		}
	}
	if (!normal.len)
		buf__putc(&normal, '/');
	return buf__str(&normal);
}

char *url__to_path(const char *url, const char *directory)
{
	const char *part = local_part(url);
	struct buf joined = { 0 };
	char *path;

	if (!part || (*part != '/' && !directory))
		return NULL;
	if (*part != '/')
		buf__printf(&joined, "%s/", directory);
	str__unescape(part, &joined);
	path = normalize(buf__str(&joined));
	buf__exit(&joined);
	return path;
}
