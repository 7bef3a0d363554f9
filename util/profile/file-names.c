// SPDX-License-Identifier: GPL-2.0-only
#include "profile/file-names.h"

#include "base/buf.h"

/* Whether the directory that ends @path, at its last slash, is one that ".." leaves. */
static bool ends_in_directory(struct buf *path)
{
	const char *text = buf__str(path);

	return path->len > 1 && strcmp(text, "../") && !str__ends(text, "/../");
}

/* A compiler spells one header in several ways, as "a/../x.h" and "b/../x.h". */
static void add_plain_path(const char *path, struct buf *out)
{
	while (*path) {
		size_t len = strcspn(path, "/");

		len += path[len] == '/';
		if (str__starts(path, "../") && ends_in_directory(out)) {
			const char *slash = memrchr(out->data, '/', out->len - 1);

			out->len = slash ? slash + 1 - out->data : 0;
		} else if (!str__starts(path, "./")) {
			buf__add(out, path, len);
		}
		path += len;
	}
}

void file_names__add(struct file_names *names, const char *path)
{
	u32 *id = u64map__slot(&names->by_pointer, (uintptr_t)path);
	struct buf plain = { 0 };

	if (*id != NO_ID)
		return;
	add_plain_path(path, &plain);
	/* Ruby has "<internal:/usr/lib/x.rb>", of which the end alone would have half a bracket. */
	if (path[0] == '<' && strchr(path, '/') && str__ends(buf__str(&plain), ">"))
		plain.len--;
	*id = strpool__intern(&names->paths, buf__str(&plain), plain.len);
	buf__exit(&plain);
}

static size_t common_end(const struct span *a, const struct span *b)
{
	size_t len = 0;

	while (len < min(a->size, b->size) &&
	       a->data[a->size - 1 - len] == b->data[b->size - 1 - len])
		len++;
	return len;
}

static int compare_backwards(const void *left, const void *right)
{
	const struct span *a = *(const struct span *const *)left,
			  *b = *(const struct span *const *)right;
	size_t len = common_end(a, b);

	if (len == min(a->size, b->size))
		return compare(a->size, b->size);
	return compare(a->data[a->size - 1 - len], b->data[b->size - 1 - len]);
}

/* Sorted by their ends, each path is next to the one that shares the most of its end. */
void file_names__finish(struct file_names *names)
{
	const struct span *paths = names->paths.strings.items;
	size_t nr = names->paths.strings.nr;
	__autofree const struct span **sorted = xcalloc(nr, sizeof(*sorted));

	for (size_t i = 0; i < nr; i++)
		sorted[i] = &paths[i];
	qsort(sorted, nr, sizeof(*sorted), compare_backwards);
	names->names = xcalloc(nr, sizeof(*names->names));
	for (size_t i = 0; i < nr; i++) {
		const char *path = (const char *)sorted[i]->data, *slash;
		size_t before = i ? common_end(sorted[i - 1], sorted[i]) : 0;
		size_t after = i + 1 < nr ? common_end(sorted[i], sorted[i + 1]) : 0;

		slash = memrchr(path, '/', sorted[i]->size - max(before, after));
		names->names[sorted[i] - paths] = slash ? slash + 1 : path;
	}
}

const char *file_names__find(const struct file_names *names, const char *path)
{
	u32 id = u64map__get(&names->by_pointer, (uintptr_t)path);

	return id == NO_ID ? str__basename(path) : names->names[id];
}

void file_names__exit(struct file_names *names)
{
	strpool__exit(&names->paths);
	u64map__exit(&names->by_pointer);
	free(names->names);
}
