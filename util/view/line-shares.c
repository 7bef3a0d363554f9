// SPDX-License-Identifier: GPL-2.0-only
#include "view/line-shares.h"

#define LINE_KEY_SIZE offsetof(struct line_share, frame)

/* A profile looks lines up only on the way to inlined functions, unless it is told to. */
static struct source_line profile__line_of(const struct profile *profile, const struct frame *frame,
					   const struct site *site)
{
	struct dso *dso = profile__dso(profile, frame->dso);
	struct source_line lines[MAX_INLINE_DEPTH];
	size_t nr;

	if (site != profile__outer_site(profile, frame) || (site->file && profile->options.inlines))
		return (struct source_line){ .file = site->file, .line = site->line };
	nr = dso ? dso__find_lines(dso, frame->offset - frame->is_return, lines,
				   ARRAY_SIZE(lines)) :
		   0;
	return nr ? lines[nr - 1] : (struct source_line){ 0 };
}

static u32 line_shares__path(struct line_shares *shares, const char *path)
{
	struct buf printable = { 0 };
	u32 id;

	if (text_is_printable(path, strlen(path)))
		return strpool__intern(&shares->paths, path, strlen(path));
	buf__add_printable(&printable, path, strlen(path));
	id = strpool__intern(&shares->paths, printable.data, printable.len);
	buf__exit(&printable);
	return id;
}

static int line_share__compare(const void *left, const void *right, void *ctx)
{
	const struct line_share *a = left, *b = right;
	const struct strpool *paths = ctx;

	if (a->owner != b->owner)
		return compare(a->owner, b->owner);
	if (a->file == b->file)
		return compare(a->line, b->line);
	if (a->file == NO_ID || b->file == NO_ID)
		return compare(a->file, b->file);
	return strcmp(strpool__str(paths, a->file), strpool__str(paths, b->file));
}

/* The lowest address stands for its line, since the ids of frames differ from run to run. */
static void line_share__offer(struct line_share *line, const struct profile *profile, u32 frame,
			      u32 site)
{
	if (profile__frame(profile, frame)->offset < profile__frame(profile, line->frame)->offset) {
		line->frame = frame;
		line->site = site;
	}
}

void line_shares__init(struct line_shares *shares, const struct site_sums *sums,
		       const u32 *owner_by_site)
{
	const struct profile *profile = sums->profile;
	__autofree u32 *line_by_site = xcalloc(profile->sites.nr, sizeof(*line_by_site));
	__autofree struct site_sum *by_line = NULL;
	INTERN(struct line_share) lines = { 0 };

	*shares = (struct line_shares){ 0 };
	for (u32 id = 0; id < profile->table.frames.nr; id++) {
		const struct frame *frame = profile__frame(profile, id);

		for (u32 site = frame->first_site; site < frame->first_site + frame->nr_sites;
		     site++) {
			struct line_share key = { .owner = owner_by_site[site],
						  .file = NO_ID,
						  .frame = id,
						  .site = site };
			struct source_line found;

			line_by_site[site] = NO_ID;
			if (key.owner == NO_ID)
				continue;
			found = profile__line_of(profile, frame, &profile->sites.items[site]);
			if (found.file && *found.file && found.line) {
				key.file = line_shares__path(shares, found.file);
				key.line = found.line;
			}
			line_by_site[site] = intern__id(&lines, &key, LINE_KEY_SIZE);
			line_share__offer(&lines.items[line_by_site[site]], profile, id, site);
		}
	}
	by_line = site_sums__add_up(sums, line_by_site, lines.nr);
	vec__for_each(line, &lines) {
		line->sum = by_line[line - lines.items];
		if (line->sum.total)
			vec__push(&shares->lines, *line);
	}
	if (shares->lines.nr)
		qsort_r(shares->lines.items, shares->lines.nr, sizeof(*shares->lines.items),
			line_share__compare, &shares->paths);
	intern__exit(&lines);
}

void line_shares__exit(struct line_shares *shares)
{
	strpool__exit(&shares->paths);
	vec__exit(&shares->lines);
}

const struct line_share *line_shares__of(const struct line_shares *shares, u32 owner, size_t *nr)
{
	size_t first = owner ? vec__count_at_most(&shares->lines, owner, owner - 1) : 0;

	*nr = vec__count_at_most(&shares->lines, owner, owner) - first;
	return *nr ? &shares->lines.items[first] : NULL;
}
