// SPDX-License-Identifier: GPL-2.0-only
/* script's srccode field: the text of each source line that a thread comes to. */
#include "output/text/script.h"
#include "view/source-text.h"

struct script_source {
	struct source_cache files;
	struct u64map last_frame_by_tid; /* whose line was printed */
};

void script__open_source(struct script *script)
{
	script->source = arena__alloc(&script->arena, sizeof(*script->source));
}

void script__close_source(struct script *script)
{
	if (!script->source)
		return;
	source_cache__exit(&script->source->files);
	script__forget_source_lines(script);
}

void script__forget_source_lines(struct script *script)
{
	if (script->source)
		u64map__exit(&script->source->last_frame_by_tid);
}

/* The line of the instruction itself, which may be in an inlined function. */
static const struct site *innermost_site(const struct profile *profile, u32 frame)
{
	return &profile->sites.items[profile__frame(profile, frame)->first_site];
}

/* Tabs stay as they are, and other control codes are spelled out. */
static void add_source_text(struct span text, struct buf *out)
{
	const char *at = (const char *)text.data, *end = at + text.size, *tab;

	for (; (tab = memchr(at, '\t', end - at)); at = tab + 1) {
		buf__add_printable(out, at, tab - at);
		buf__putc(out, '\t');
	}
	buf__add_printable(out, at, end - at);
}

void script__add_source_line(const struct script *script, const struct profile_sample *item,
			     struct buf *out)
{
	const struct profile *profile = script->profile;
	const struct site *site = innermost_site(profile, item->frame), *previous;
	struct span text;
	u32 *last;

	if (!site->file)
		return;
	last = u64map__slot(&script->source->last_frame_by_tid,
			    (u32)profile->contexts.items[item->context].tid);
	previous = *last == NO_ID ? NULL : innermost_site(profile, *last);
	if (previous && previous->line == site->line && !strcmp(previous->file, site->file))
		return;
	if (!source_cache__line(&script->source->files,
				profile__dso(profile, profile__frame(profile, item->frame)->dso),
				site->file, site->line, &text))
		return;
	*last = item->frame;
	buf__printf(out, "|%-8u ", site->line);
	add_source_text(text, out);
	buf__putc(out, '\n');
}
