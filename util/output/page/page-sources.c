// SPDX-License-Identifier: GPL-2.0-only
#include "output/page/page-sources.h"

#include "base/markup.h"
#include "base/sort.h"
#include "view/source-text.h"

#define MAX_SOURCES_SIZE (2 << 20)
/* A line's number and its punctuation. */
#define LINE_OVERHEAD 10

void page_sources__exit(struct page_sources *sources)
{
	strpool__exit(&sources->paths);
	u64map__exit(&sources->index);
	vec__exit(&sources->lines);
	vec__exit(&sources->texts);
	arena__exit(&sources->arena);
}

u32 page_sources__file(struct page_sources *sources, const char *path)
{
	return strpool__intern(&sources->paths, path, strlen(path));
}

bool page_sources__keep(struct page_sources *sources, u32 file, u32 line, struct span text)
{
	const char *shown;

	if (u64map__get(&sources->index, id_pair(file, line)) != NO_ID)
		return true;
	if (sources->size >= MAX_SOURCES_SIZE)
		return false;
	shown = source_text__printable(text, &sources->arena);
	*u64map__slot(&sources->index, id_pair(file, line)) = sources->texts.nr;
	vec__push(&sources->lines, (struct keyed){ id_pair(file, line), sources->texts.nr });
	vec__push(&sources->texts, shown);
	sources->size += strlen(shown) + LINE_OVERHEAD;
	return true;
}

void page_sources__add_json(struct page_sources *sources, struct buf *out)
{
	size_t next = 0;

	keyed__sort(sources->lines.items, sources->lines.nr);
	buf__putc(out, '[');
	for (u32 file = 0; file < sources->paths.strings.nr; file++) {
		buf__puts(out, file ? ",{\"path\":" : "{\"path\":");
		buf__add_json(out, strpool__str(&sources->paths, file));
		buf__puts(out, ",\"lines\":{");
		for (size_t first = next;
		     next < sources->lines.nr && sources->lines.items[next].key >> 32 == file;
		     next++) {
			const struct keyed *line = &sources->lines.items[next];

			buf__printf(out, "%s\"%u\":", next == first ? "" : ",", (u32)line->key);
			buf__add_json(out, sources->texts.items[line->value]);
		}
		buf__puts(out, "}}");
	}
	buf__putc(out, ']');
}
