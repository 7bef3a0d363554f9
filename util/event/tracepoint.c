// SPDX-License-Identifier: GPL-2.0-only
#include "event/tracepoint.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

#define MAX_FILE_SIZE (16 << 20)

static int find_tracefs(struct host *host, const char **dir, struct error *err)
{
	static const char *const places[] = { "kernel/tracing", "kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		*dir = arena__printf(&host->arena, "%s/%s", host->sysfs, places[i]);
		if (!access(arena__printf(&host->arena, "%s/events", *dir), R_OK | X_OK))
			return 0;
		if (errno == EACCES && !i)
			return error__set(
				err, -EACCES,
				"no permission to read %s; run as root, or: mount -o remount,mode=755 %s",
				*dir, *dir);
	}
	return error__set(err, -ENOENT,
			  "tracefs is not mounted; as root: mount -t tracefs nodev %s/%s",
			  host->sysfs, places[0]);
}

/* The names in @dir that match; a plain name is taken on trust. */
static void match_names(struct host *host, const char *dir, const char *pattern, str_vec *names)
{
	size_t kept = 0;

	names->nr = 0;
	if (!strpbrk(pattern, "*?[")) {
		vec__push(names, pattern);
		return;
	}
	host__list(host, names, "%s", dir);
	vec__for_each(name, names) {
		if (!fnmatch(pattern, *name, 0))
			names->items[kept++] = *name;
	}
	names->nr = kept;
}

int tracepoints__find(struct host *host, const char *pattern, tracepoint_vec *found,
		      struct error *err)
{
	const char *root, *colon = strchrnul(pattern, ':');
	str_vec systems = { 0 }, names = { 0 };
	struct arena *arena = &host->arena;
	size_t before = found->nr;
	bool denied = false;
	int ret = find_tracefs(host, &root, err);

	if (ret)
		return ret;
	match_names(host, arena__printf(arena, "%s/events", root),
		    arena__strndup(arena, pattern, colon - pattern), &systems);
	vec__for_each(system, &systems) {
		const char *dir = arena__printf(arena, "%s/events/%s", root, *system);

		match_names(host, dir, arena__strdup(arena, colon + !!*colon), &names);
		vec__for_each(name, &names) {
			const char *path = arena__printf(arena, "%s/%s/id", dir, *name);
			long id;

			if (!file__read_long(path, &id))
				vec__push(found, (struct tracepoint){ *system, *name, id });
			else
				denied |= access(path, R_OK) && errno == EACCES;
		}
	}
	vec__exit(&systems);
	vec__exit(&names);
	if (found->nr > before)
		return 0;
	if (denied)
		return error__set(err, -EACCES, "no permission to read it in %s; run as root",
				  root);
	return error__set(err, -ENOENT, "no such tracepoint; the list command shows what there is");
}

/* A file of tracefs, after its size in @width bytes. One that cannot be read is empty. */
static void encode_file(struct buf *out, size_t width, const char *root, const char *dir,
			const char *name)
{
	__autofree char *path = xasprintf("%s/%s/%s", root, dir, name);
	struct buf text = { 0 };

	if (file__read(path, MAX_FILE_SIZE, &text))
		text.len = 0;
	if (width == sizeof(u32))
		buf__u32(out, text.len);
	else
		buf__u64(out, text.len);
	buf__add(out, text.data, text.len);
	buf__exit(&text);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The formats of the "system/event" @paths in ftrace's own system, or else in all the others. */
static void encode_formats(struct buf *out, const char *events, const str_vec *paths, bool ftrace)
{
	size_t count_at = out->len;
	u32 count = 0;

	buf__u32(out, 0);
	for (size_t i = 0, end; i < paths->nr; i = end) {
		const char *path = paths->items[i];
		size_t len = strcspn(path, "/");

		for (end = i + 1; end < paths->nr && !strncmp(path, paths->items[end], len + 1);)
			end++;
		if (str__starts(path, "ftrace/") != ftrace)
			continue;
		count += ftrace ? end - i : 1;
		if (!ftrace) {
			buf__add(out, path, len);
			buf__putc(out, '\0');
			buf__u32(out, end - i);
		}
		for (size_t k = i; k < end; k++)
			encode_file(out, sizeof(u64), events, paths->items[k], "format");
	}
	memcpy(out->data + count_at, &count, sizeof(count));
}

bool tracepoints__encode(const struct evlist *list, struct buf *out)
{
	static const char magic[] = "\027\010\104tracing0.6";
	static const char *const headers[] = { "header_page", "header_event" };
	str_vec paths = { 0 };
	const char *root;
	size_t kept = 0;

	evlist__for_each(event, list) {
		if (event->tracepoint)
			vec__push(&paths, event->tracepoint);
	}
	if (!paths.nr || find_tracefs(list->host, &root, NULL)) {
		vec__exit(&paths);
		return false;
	}
	vec__sort(&paths, compare_paths);
	vec__for_each(path, &paths) {
		if (!kept || strcmp(*path, paths.items[kept - 1]))
			paths.items[kept++] = *path;
	}
	paths.nr = kept;

	buf__add(out, magic, sizeof(magic));
	buf__putc(out, HOST_BIG_ENDIAN);
	buf__putc(out, sizeof(long));
	buf__u32(out, getpagesize());
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		buf__add(out, headers[i], strlen(headers[i]) + 1);
		encode_file(out, sizeof(u64), root, "events", headers[i]);
	}
	encode_formats(out, arena__printf(&list->host->arena, "%s/events", root), &paths, true);
	encode_formats(out, arena__printf(&list->host->arena, "%s/events", root), &paths, false);
	buf__u32(out, 0); /* kallsyms, which readers take from elsewhere */
	encode_file(out, sizeof(u32), root, ".", "printk_formats");
	encode_file(out, sizeof(u64), root, ".", "saved_cmdlines");
	vec__exit(&paths);
	return true;
}
