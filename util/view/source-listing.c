// SPDX-License-Identifier: GPL-2.0-only
/* The listing of an interpreted function, which has lines of source and no instructions. */
#include "base/str.h"
#include "view/annotation.h"

/* Of a function that is longer than this, only the lines with samples are shown. */
#define MAX_LINES 10000

static struct source_line dso__line_at(struct dso *dso, u64 offset)
{
	struct source_line line = { 0 };

	dso__find_lines(dso, offset, &line, 1);
	return line;
}

u64 annotation_hit__source_body(const struct annotation_hit *hit, const struct profile *profile)
{
	struct dso *dso = profile__dso(profile, profile__frame(profile, hit->frame)->dso);
	struct source_line first = dso__line_at(dso, hit->site->start);

	return id_pair(first.line, first.file ? hash_bytes(first.file, strlen(first.file)) : 0);
}

/* Fills @by_line with an index in @hits for each of them, in the order of their lines. */
static void annotation_hits__sort_by_line(const struct annotation_hit *hits, size_t nr_hits,
					  const struct profile *profile, struct keyed *by_line)
{
	for (size_t i = 0; i < nr_hits; i++) {
		const struct frame *frame = profile__frame(profile, hits[i].frame);
		struct dso *dso = profile__dso(profile, frame->dso);

		by_line[i] =
			(struct keyed){ dso__line_at(dso, frame->offset - frame->is_return).line,
					i };
	}
	keyed__sort(by_line, nr_hits);
}

void listing__fill_with_source(struct listing *listing, struct annotator *annotator,
			       const struct annotation_hit *hits, size_t nr_hits,
			       struct arena *arena)
{
	__autofree struct keyed *by_line = xcalloc(nr_hits, sizeof(*by_line));
	const struct source_line first = dso__line_at(listing->dso, listing->start);
	const char *path = first.file ?: "", *file = source_text__printable(str__span(path), arena);
	u64 last = dso__line_at(listing->dso, listing->end - 1).line;
	bool is_missing = false, has_all_lines;
	struct span text;
	size_t next = 0;

	annotation_hits__sort_by_line(hits, nr_hits, annotator->profile, by_line);
	last = max(last, by_line[nr_hits - 1].key);
	has_all_lines =
		last - first.line < MAX_LINES &&
		source_cache__line(&annotator->sources, listing->dso, path, first.line, &text);
	listing->has_only_source = true;
	for (u64 number = min(first.line, by_line->key); number <= last; number++) {
		struct listing_line line = { .kind = LINE_STATEMENT,
					     .file = file,
					     .target_line = NO_ID };

		if (!has_all_lines && next == nr_hits)
			break;
		if (!has_all_lines)
			number = by_line[next].key;
		for (; next < nr_hits && by_line[next].key == number; next++)
			weight__add(&line.weight, hits[by_line[next].value].weight);
		if (!source_cache__line(&annotator->sources, listing->dso, path, number, &text)) {
			text = str__span("");
			is_missing = true;
		}
		line.line = number;
		line.text = source_text__printable(text, arena);
		vec__push(&listing->lines, line);
	}
	if (is_missing)
		listing->note = source_prefix__say_missing(&annotator->options.prefix, file, arena);
}
