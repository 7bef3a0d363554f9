// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/thread-stacks.h"

#include "base/markup.h"
#include "base/str.h"
#include "output/shorten.h"

#define LINE_WIDTH  100
#define TAB_COLUMNS 8

static const char *spot__dso(struct spot spot, const struct profile *profile)
{
	const struct dso *dso = profile__dso(profile, spot.frame->dso);

	if (spot.frame->cpumode == PERF_RECORD_MISC_KERNEL)
		return "[kernel]";
	return dso ? dso->short_name : "[unknown]";
}

static void stack_group__add_heading(const struct stack_group *group, const struct profile *profile,
				     int columns, struct buf *out)
{
	size_t line, width = min(columns ?: LINE_WIDTH, LINE_WIDTH);

	buf__printf(out, "%zu thread%s, %s%s%s\n", group->threads.nr,
		    group->threads.nr == 1 ? "" : "s", thread_state__name(group->state),
		    group->wait ? ": " : "", group->wait ?: "");
	line = out->len;
	vec__for_each(thread, &group->threads) {
		if (out->len > line && out->len - line + 30 > width) {
			buf__putc(out, '\n');
			line = out->len;
		}
		buf__printf(out, "  %d/%d ", (*thread)->pid, (*thread)->tid);
		profile__add_comm(profile, (*thread)->comm, (*thread)->tid, 0, out);
	}
	buf__putc(out, '\n');
}

static void spot__add_text(struct spot spot, const struct profile *profile, int columns,
			   struct buf *out)
{
	const struct function *function = profile__function(profile, spot.site);
	struct buf suffix = { 0 };
	size_t start;

	if (function->inlined)
		buf__puts(&suffix, " (inlined)");
	else if (function->lang != LANG_JIT && strcmp(function->name ?: "", NOT_SAMPLED_NAME))
		buf__printf(&suffix, " in %s", spot__dso(spot, profile));
	buf__putc(out, '\t');
	start = out->len;
	spot__add_place(spot, profile, out);
	if (columns)
		buf__shorten(out, start,
			     max(columns - TAB_COLUMNS - text__columns(suffix.data, suffix.len),
				 MIN_NAME_COLUMNS));
	buf__printf(out, "%s\n", buf__str(&suffix));
	buf__exit(&suffix);
}

void stack_groups__add_text(const struct stack_groups *groups, int columns, struct buf *out)
{
	vec__for_each(group, &groups->all) {
		buf__puts(out, group == groups->all.items ? "" : "\n");
		stack_group__add_heading(group, groups->profile, columns, out);
		vec__for_each(spot, &group->spots)
			spot__add_text(*spot, groups->profile, columns, out);
		if (unwind_end__name(group->end))
			buf__printf(out, "\t[truncated: %s]\n", unwind_end__name(group->end));
	}
}

static void add_member(struct buf *out, const char *start, const char *text)
{
	buf__puts(out, start);
	if (text)
		buf__add_json(out, text);
	else
		buf__puts(out, "null");
}

static void spot__add_json(struct spot spot, const struct profile *profile, struct buf *out)
{
	const struct function *function = profile__function(profile, spot.site);

	add_member(out, "\n   {\"function\": ", function->name);
	add_member(out, ", \"file\": ", spot.site->file);
	buf__printf(out, ", \"line\": %u", spot.site->line);
	add_member(out, ", \"dso\": ", spot__dso(spot, profile));
	buf__printf(out, ", \"offset\": \"%#" PRIx64 "\", \"lang\": \"%s\", \"inlined\": %s}",
		    spot.frame->offset, lang__name(function->lang),
		    function->inlined ? "true" : "false");
}

static void stack_group__add_json(const struct stack_group *group, const struct profile *profile,
				  struct buf *out)
{
	struct buf name = { 0 };

	add_member(out, "\n {\"state\": ", thread_state__name(group->state));
	add_member(out, ", \"wait\": ", group->wait);
	add_member(out, ", \"truncated\": ", unwind_end__name(group->end));
	buf__puts(out, ",\n  \"threads\": [");
	vec__for_each(thread, &group->threads) {
		name.len = 0;
		profile__add_comm(profile, (*thread)->comm, (*thread)->tid, 0, &name);
		buf__printf(out, "%s\n   {\"pid\": %d, \"tid\": %d",
			    thread == group->threads.items ? "" : ",", (*thread)->pid,
			    (*thread)->tid);
		add_member(out, ", \"name\": ", buf__str(&name));
		buf__putc(out, '}');
	}
	buf__puts(out, "],\n  \"frames\": [");
	vec__for_each(spot, &group->spots) {
		buf__puts(out, spot == group->spots.items ? "" : ",");
		spot__add_json(*spot, profile, out);
	}
	buf__puts(out, "]}");
	buf__exit(&name);
}

void stack_groups__add_json(const struct stack_groups *groups, struct buf *out)
{
	buf__puts(out, "{\"version\": 1, \"stacks\": [");
	vec__for_each(group, &groups->all) {
		buf__puts(out, group == groups->all.items ? "" : ",");
		stack_group__add_json(group, groups->profile, out);
	}
	buf__puts(out, "\n]}\n");
}
