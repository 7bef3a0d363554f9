// SPDX-License-Identifier: GPL-2.0-only
#include "view/source-text.h"

#include "base/str.h"

#define MAX_SOURCE_SIZE (256 << 20)
#define TAB_WIDTH	8

void source_cache__exit(struct source_cache *cache)
{
	vec__for_each(source, &cache->files) {
		located__close(&source->file);
		vec__exit(&source->starts);
	}
	vec__exit(&cache->files);
	strpool__exit(&cache->paths);
}

static char *source_prefix__apply(const struct source_prefix *prefix, const char *path)
{
	path += str__starts(path, "file://") ? strlen("file://") : 0;
	if (!prefix->dir)
		return xstrdup(path);
	path += strspn(path, "/");
	for (int i = 0; i < prefix->strip && strchr(path, '/'); i++) {
		path = strchr(path, '/');
		path += strspn(path, "/");
	}
	return xasprintf("%s/%s", prefix->dir, path);
}

static void source_file__open(struct source_file *source, const struct source_prefix *prefix,
			      const struct dso *dso, const char *path)
{
	__autofree char *moved = source_prefix__apply(prefix, path);
	const struct dso_id id = { .path = moved, .root = dso->id.root };
	struct span bytes;

	if (prefix->dir ? located__open_own(moved, &source->file) :
			  locator__open_plain(dso->locator, NULL, &id, &source->file)) {
		source->file = (struct located){ 0 };
		return;
	}
	bytes = source->file.bytes;
	if (bytes.size > MAX_SOURCE_SIZE)
		return;
	vec__push(&source->starts, 0);
	for (size_t at = 0; at < bytes.size;) {
		const u8 *end = memchr(bytes.data + at, '\n', bytes.size - at);

		at = (end ? (size_t)(end - bytes.data) : bytes.size) + 1;
		vec__push(&source->starts, at);
	}
}

bool source_cache__line(struct source_cache *cache, const struct dso *dso, const char *path,
			u32 number, struct span *text)
{
	u32 index = strpool__intern(&cache->paths, path, strlen(path));
	const struct source_file *source;

	if (index == cache->files.nr)
		source_file__open(vec__add(&cache->files), &cache->prefix, dso, path);
	source = &cache->files.items[index];
	if (!number || number >= source->starts.nr)
		return false;
	*text = (struct span){ source->file.bytes.data + source->starts.items[number - 1],
			       source->starts.items[number] - source->starts.items[number - 1] -
				       1 };
	if (text->size && text->data[text->size - 1] == '\r')
		text->size--;
	return true;
}

bool source_cache__is_newer(const struct source_cache *cache, const char *path, s64 time)
{
	u32 index = strpool__find(&cache->paths, path, strlen(path));

	return !cache->prefix.dir && time && index != NO_ID &&
	       cache->files.items[index].file.mtime > time;
}

const char *source_text__printable(struct span text, struct arena *arena)
{
	const char *start = (const char *)text.data,
		   *end = start + min(text.size, MAX_SOURCE_WIDTH);
	struct buf shown = { 0 };
	const char *kept;

	while (start < end) {
		const char *tab = memchr(start, '\t', end - start) ?: end;

		buf__add_printable(&shown, start, tab - start);
		if (tab < end)
			buf__fill(&shown, ' ', TAB_WIDTH - shown.len % TAB_WIDTH);
		start = tab + (tab < end);
	}
	kept = arena__strdup(arena, buf__str(&shown));
	buf__exit(&shown);
	return kept;
}

const char *source_prefix__say_missing(const struct source_prefix *prefix, const char *path,
				       struct arena *arena)
{
	__autofree char *moved = source_prefix__apply(prefix, path);

	if (str__after(path, "node:", "ext:", "<"))
		return arena__printf(arena, "no source: %s is inside the runtime, and is no file",
				     source_text__printable(str__span(path), arena));
	return arena__printf(
		arena, "no source: %s is missing or has changed; %s --prefix and --prefix-strip",
		source_text__printable(str__span(moved), arena), prefix->dir ? "correct" : "give");
}
