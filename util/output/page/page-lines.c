// SPDX-License-Identifier: GPL-2.0-only
/* A function's source for the page: its sampled lines, those around them, and what is amiss. */
#include "base/str.h"
#include "output/page/page-lister.h"
#include "output/percent.h"

#define CONTEXT_LINES 3
/* No more lines than this are folded away. */
#define SHORT_GAP	  6
#define MAX_SAMPLED_LINES 400

/* The part of a function that is in one file. */
struct excerpt {
	struct page_lister *lister;
	struct dso *dso;
	const char *path;
	u32 file;	  /* as the page knows it */
	u32_vec ranges;	  /* the first and the last line of each */
	const char *note; /* the first thing that was amiss */
};

static void excerpt__complain(struct excerpt *excerpt, const char *note)
{
	excerpt->note = excerpt->note ?: note;
}

/* Lines have to come in order. */
static void excerpt__cover(struct excerpt *excerpt, u32 first, u32 last)
{
	if (excerpt->ranges.nr && first <= (u64)*vec__last(&excerpt->ranges) + SHORT_GAP + 1) {
		*vec__last(&excerpt->ranges) = max(*vec__last(&excerpt->ranges), last);
		return;
	}
	vec__push(&excerpt->ranges, first);
	vec__push(&excerpt->ranges, last);
}

static void excerpt__keep(struct excerpt *excerpt, u32 line, struct span text)
{
	if (!page_sources__keep(&excerpt->lister->sources, excerpt->file, line, text))
		excerpt__complain(
			excerpt,
			"the page has no room for more source; write it with a higher --source-limit, or for fewer samples with --tid or --dsos");
}

static void excerpt__keep_ranges(struct excerpt *excerpt)
{
	struct source_cache *cache = &excerpt->lister->annotator.sources;
	struct span text;

	for (size_t i = 0; i < excerpt->ranges.nr; i += 2) {
		for (u32 line = excerpt->ranges.items[i];
		     line <= excerpt->ranges.items[i + 1] &&
		     source_cache__line(cache, excerpt->dso, excerpt->path, line, &text);
		     line++)
			excerpt__keep(excerpt, line, text);
	}
}

/* Shows where the function begins, if that is before @first, its first line with samples. */
static void excerpt__cover_heading(struct excerpt *excerpt, const struct line_share *first)
{
	const struct profile *profile = excerpt->lister->profile;
	const struct site *site = &profile->sites.items[first->site];
	struct source_line lines[MAX_INLINE_DEPTH];
	const struct source_line *start;
	size_t nr;

	if (profile__function(profile, site)->inlined)
		return;
	nr = dso__find_lines(excerpt->dso, site->start, lines, ARRAY_SIZE(lines));
	start = nr ? &lines[nr - 1] : NULL;
	if (start && start->file && !strcmp(start->file, excerpt->path) && start->line &&
	    start->line < first->line - min(first->line, CONTEXT_LINES))
		excerpt__cover(excerpt, max(start->line, 2) - 1, start->line);
}

static void excerpt__add_line(struct excerpt *excerpt, const struct line_share *line)
{
	struct page_lister *lister = excerpt->lister;
	const struct frame *frame = profile__frame(lister->profile, line->frame);
	const char *held = dso__find_source_text(profile__dso(lister->profile, frame->dso),
						 frame->offset - frame->is_return);
	struct source_cache *cache = &lister->annotator.sources;
	struct span text;

	if (held && *held) {
		excerpt__keep(excerpt, line->line, str__span(held));
	} else if (source_cache__line(cache, excerpt->dso, excerpt->path, line->line, &text)) {
		if (source_cache__is_newer(cache, excerpt->path,
					   lister->profile->session->recording.mtime))
			excerpt__complain(
				excerpt,
				"the file has changed since the recording, so its lines may have moved; record again, or give --prefix the old sources");
		if (text.size > MAX_SOURCE_WIDTH)
			excerpt__complain(
				excerpt,
				"long lines are cut; for a minified script, record with its source map beside it");
		excerpt__cover(excerpt, max(line->line, CONTEXT_LINES + 1) - CONTEXT_LINES,
			       line->line + CONTEXT_LINES);
	} else if (!excerpt->note) {
		excerpt->note =
			source_prefix__say_missing(&cache->prefix, excerpt->path, &lister->arena);
	}
}

static void excerpt__read(struct excerpt *excerpt, const struct line_share *lines, size_t nr)
{
	if (!excerpt->lister->annotator.options.source) {
		excerpt__complain(excerpt, "no source: the page was written with --no-source");
		return;
	}
	excerpt__cover_heading(excerpt, lines);
	for (size_t i = 0; i < nr; i++)
		excerpt__add_line(excerpt, &lines[i]);
	excerpt__keep_ranges(excerpt);
}

static void add_shares(const struct line_share *line, u64 total, struct buf *out)
{
	buf__printf(out, "[%u,%.4g,%.4g,%.4g]", line->line, percent__of(line->sum.self, total),
		    percent__of(line->sum.in_language, total), percent__of(line->sum.total, total));
}

static bool page_lister__has_lines(struct page_lister *lister, u32 dso)
{
	const struct profile *profile = lister->profile;

	if (!lister->has_lines) {
		lister->has_lines = xcalloc(profile->session->machine.dsos.nr, sizeof(bool));
		vec__for_each(site, &profile->sites) {
			if (site->file)
				lister->has_lines[profile__function(profile, site)->dso] = true;
		}
	}
	return lister->has_lines[dso];
}

static const char *page_lister__why_no_lines(struct page_lister *lister,
					     const struct line_share *line)
{
	const struct profile *profile = lister->profile;
	const struct function *function =
		profile__function(profile, &profile->sites.items[line->site]);
	const struct dso *dso = profile__dso(profile, function->dso);
	const char *remedy;

	if (!function->name || !dso)
		return "no source: this code has no name; the notes of 'perf report -v' say why";
	if (page_lister__has_lines(lister, function->dso))
		return "no source: it has no line information, unlike the code around it; it may be assembly or generated";
	if (function->lang == LANG_KERNEL)
		remedy = "give --vmlinux a kernel with debug information";
	else if (function->lang == LANG_NATIVE)
		remedy = "build it with -g, or install its debug symbols";
	else if (function->of_language && !profile->session->recipe.jit)
		remedy = "record with --jit";
	else
		return "no source: this code was generated, and has no line information";
	return arena__printf(&lister->arena, "no source: %s has no line information for it; %s",
			     function->lang == LANG_JIT ? "the runtime" : dso->short_name, remedy);
}

/* @lines are all in one file, or in none. */
static void page_lister__add_excerpt(struct page_lister *lister, const struct line_shares *shares,
				     const struct line_share *lines, size_t nr, u64 total,
				     struct buf *out)
{
	struct excerpt excerpt = { .lister = lister };

	if (lines->file == NO_ID) {
		buf__puts(out, "{\"file\":-1");
	} else {
		excerpt.dso = profile__dso(lister->profile,
					   profile__frame(lister->profile, lines->frame)->dso);
		excerpt.path = strpool__str(&shares->paths, lines->file);
		excerpt.file = page_sources__file(&lister->sources, excerpt.path);
		excerpt__read(&excerpt, lines, nr);
		buf__printf(out, "{\"file\":%u", excerpt.file);
	}
	if (excerpt.note)
		buf__printf(out, ",\"note\":%u", page_lister__note(lister, excerpt.note));
	buf__puts(out, ",\"ranges\":[");
	vec__for_each(line, &excerpt.ranges)
		buf__printf(out, "%s%u", line == excerpt.ranges.items ? "" : ",", *line);
	buf__puts(out, "],\"shares\":[");
	for (size_t i = 0; i < nr; i++) {
		buf__puts(out, i ? "," : "");
		add_shares(&lines[i], total, out);
	}
	buf__puts(out, "]}");
	vec__exit(&excerpt.ranges);
}

/* Returns a copy of the MAX_SAMPLED_LINES heaviest of @nr, which is more, in their order. */
static struct line_share *lines__keep_heaviest(const struct line_share *lines, size_t nr)
{
	__autofree struct keyed *order = xcalloc(nr, sizeof(*order));
	struct line_share *kept = xcalloc(MAX_SAMPLED_LINES, sizeof(*kept));

	for (size_t i = 0; i < nr; i++)
		order[i] = (struct keyed){ ~lines[i].sum.total, i };
	keyed__sort(order, nr);
	for (size_t i = 0; i < MAX_SAMPLED_LINES; i++)
		order[i].key = order[i].value;
	keyed__sort(order, MAX_SAMPLED_LINES);
	for (size_t i = 0; i < MAX_SAMPLED_LINES; i++)
		kept[i] = lines[order[i].value];
	return kept;
}

void page_lister__add_lines(struct page_lister *lister, const struct line_shares *shares,
			    const struct line_share *lines, size_t nr, u64 total, struct buf *out)
{
	__autofree struct line_share *heaviest = NULL;
	const char *note = NULL;

	if (lines->file == NO_ID) {
		note = page_lister__why_no_lines(lister, lines);
		nr = 0;
	} else if (nr > MAX_SAMPLED_LINES) {
		note = arena__printf(&lister->arena,
				     "only the %d heaviest of its %zu lines with samples are shown",
				     MAX_SAMPLED_LINES, nr);
		heaviest = lines__keep_heaviest(lines, nr);
		lines = heaviest;
		nr = MAX_SAMPLED_LINES;
	}
	if (note)
		buf__printf(out, "\"note\":%u,", page_lister__note(lister, note));
	buf__puts(out, "\"source\":[");
	for (size_t first = 0, end; first < nr; first = end) {
		for (end = first + 1; end < nr && lines[end].file == lines[first].file;)
			end++;
		buf__puts(out, first ? "," : "");
		page_lister__add_excerpt(lister, shares, lines + first, end - first, total, out);
	}
	buf__putc(out, ']');
}
