// SPDX-License-Identifier: GPL-2.0-only
/* perf's event syntax: lists, groups, modifiers, and the kinds of names. */
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>

#include "event/event-groups.h"
#include "event/event-names.h"
#include "event/event-terms.h"
#include "event/tracepoint.h"
#include "event/vendor-events.h"

#define MODIFIERS "ukhIGHpPSDWe"

struct event_parser {
	struct evlist *list;
	struct host *host;
	struct error *err;
	/* On a hybrid CPU an event is parsed once for each kind of core, if it has a use for one.
	 */
	const struct pmu *core;
	bool used_core, is_later_pass;
};

/* One event, taken apart: name[/terms/][:modifiers]. */
struct event_text {
	const char *whole, *name, *terms, *modifiers;
};

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

static int event__apply_modifiers(struct event *event, const char *modifiers, struct error *err)
{
	struct perf_event_attr *attr = &event->evsel.attr;

	for (const char *c = modifiers; *c; c++) {
		if (strchr("ukh", *c) && !event->levels_given) {
			attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
			event->levels_given = true;
		}
		if (strchr("GH", *c) && !event->guest_given) {
			attr->exclude_guest = attr->exclude_host = 1;
			event->guest_given = true;
		}
		if (!strchr(MODIFIERS, *c))
			return error__set(err, -EINVAL,
					  "unknown modifier '%c'; use any of " MODIFIERS, *c);
		if (*c == 'p' && attr->precise_ip == 3)
			return error__set(err, -EINVAL, "the highest precision is ppp");
		attr->exclude_user &= *c != 'u';
		attr->exclude_kernel &= *c != 'k';
		attr->exclude_hv &= *c != 'h';
		attr->exclude_guest &= *c != 'G';
		attr->exclude_host &= *c != 'H';
		attr->exclude_idle |= *c == 'I';
		attr->precise_ip += *c == 'p';
		attr->pinned |= *c == 'D' && event->leader == event;
		attr->exclusive |= *c == 'e' && event->leader == event;
		event->precise_max |= *c == 'P';
		event->sample_read |= *c == 'S';
		event->weak_group |= *c == 'W';
	}
	return 0;
}

static int event_parser__finish(struct event_parser *parser, struct event *event,
				const struct event_text *text)
{
	int ret = event__apply_terms(event, parser->list, text->terms, parser->err);

	if (ret)
		return ret;
	return event__apply_modifiers(event, text->modifiers, parser->err);
}

/* "pmu/name,terms/modifiers", for an event that was named without its PMU. */
static const char *event_parser__qualify(struct event_parser *parser, const struct pmu *pmu,
					 const struct event_text *text)
{
	return arena__printf(&parser->list->arena, "%s/%s%s%s/%s", pmu->name, text->name,
			     *text->terms ? "," : "", text->terms, text->modifiers);
}

static int event_parser__generic(struct event_parser *parser, const struct event_text *text,
				 u32 type, u64 config)
{
	struct event *event = evlist__add(parser->list, text->whole, type, config);
	const struct pmu *core = parser->core;

	if (core &&
	    (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW)) {
		parser->used_core = true;
		event->pmu = core;
		event->evsel.name = event_parser__qualify(parser, core, text);
		if (type == PERF_TYPE_RAW)
			event->evsel.attr.type = core->type;
		else
			event->evsel.attr.config |= (u64)core->type << 32;
	}
	return event_parser__finish(parser, event, text);
}

/* As perf has it, "imc" stands for uncore_imc_0, uncore_imc_1 and so on. */
static bool pmu__matches(const struct pmu *pmu, const char *pattern)
{
	const char *name = pmu->name;

	if (str__starts(name, "uncore_") && !str__starts(pattern, "uncore_"))
		name += strlen("uncore_");
	if (!fnmatch(pattern, name, 0))
		return true;
	if (!str__starts(name, pattern))
		return false;
	name += strlen(pattern);
	return name[0] == '_' && str__is_digits(name + 1);
}

/* On a hybrid CPU, whether the pass in hand is the one that adds an event of @pmu. */
static bool event_parser__has_turn(struct event_parser *parser, const struct pmu *pmu)
{
	if (!pmu || !pmu->core || !parser->core)
		return !parser->is_later_pass;
	parser->used_core = true;
	return pmu == parser->core;
}

/* Adds "pmu/terms/", or else an event that PMUs define by that name. Returns 1 if it is neither. */
static int event_parser__pmu(struct event_parser *parser, const struct event_text *text,
			     bool has_slashes)
{
	bool exact = host__find_pmu(parser->host, text->name);
	int ret = 1;

	vec__for_each(pmu, &parser->host->pmus) {
		bool named = has_slashes && (exact ? !strcmp(pmu->name, text->name) :
						     pmu__matches(pmu, text->name));
		struct event *event;

		if (!named && !pmu__find_event(pmu, parser->host, text->name))
			continue;
		ret = 0;
		if (!named && !event_parser__has_turn(parser, pmu))
			continue;
		event = evlist__add(parser->list, text->whole, pmu->type, 0);
		event->pmu = pmu;
		if (!named && (!pmu->core || parser->core))
			event->evsel.name = event_parser__qualify(parser, pmu, text);
		else if (named && !exact)
			event->evsel.name = arena__printf(&parser->list->arena, "%s/%s/%s",
							  pmu->name, text->terms, text->modifiers);
		ret = event__apply_terms(event, parser->list, named ? "" : text->name, parser->err);
		if (ret)
			return ret;
		ret = event_parser__finish(parser, event, text);
		if (ret)
			return ret;
	}
	return ret;
}

/* Adds an event by its vendor's name, on each PMU that has it. Returns 1 if none does. */
static int event_parser__vendor(struct event_parser *parser, const struct event_text *given)
{
	const struct event_text uncut = { given->whole, given->whole, "", "" }, *text = &uncut;
	vendor_encodings found = { 0 };
	int ret;

	/* In libpfm4's syntax, EVENT:S names a unit mask. With perf's dots, a colon ends the name.
	 */
	if (!strchr(given->whole, '/') &&
	    !(strchr(given->name, '.') && is_modifiers(given->modifiers)))
		vendor_events__find(uncut.name, &found);
	if (!found.nr) {
		text = given;
		vendor_events__find(text->name, &found);
	}
	ret = !found.nr;
	for (size_t i = 0; !ret && i < found.nr; i++) {
		const struct pmu *pmu = host__pmu_of_type(parser->host, found.items[i].type);
		struct event *event;

		if (!event_parser__has_turn(parser, pmu))
			continue;
		event = evlist__add(parser->list, text->whole, found.items[i].type, 0);
		event__set_encoding(event, &found.items[i]);
		event->pmu = pmu;
		if (pmu && (!pmu->core || parser->core))
			event->evsel.name = event_parser__qualify(parser, pmu, text);
		ret = event_parser__finish(parser, event, text);
	}
	vec__exit(&found);
	return ret;
}

static int event_parser__tracepoints(struct event_parser *parser, const struct event_text *text)
{
	struct arena *arena = &parser->list->arena;
	tracepoint_vec found = { 0 };
	int ret = tracepoints__find(parser->host, text->name, &found, parser->err);

	for (size_t i = 0; !ret && i < found.nr; i++) {
		const struct tracepoint *point = &found.items[i];
		const char *name = arena__printf(arena, "%s:%s%s%s", point->system, point->name,
						 *text->modifiers ? ":" : "", text->modifiers);
		struct event *event =
			evlist__add(parser->list, name, PERF_TYPE_TRACEPOINT, point->id);

		event->tracepoint = arena__printf(arena, "%s/%s", point->system, point->name);
		ret = event_parser__finish(parser, event, text);
	}
	vec__exit(&found);
	return ret;
}

/* mem:address[/length][:access][:modifiers] */
static int event_parser__breakpoint(struct event_parser *parser, const char *whole)
{
	struct event *event = evlist__add(parser->list, whole, PERF_TYPE_BREAKPOINT, 0);
	const char *start = whole + strlen("mem:");
	struct perf_event_attr *attr = &event->evsel.attr;
	char *rest;

	attr->bp_addr = strtoull(start, &rest, 0);
	if (rest != start && *rest == '/')
		attr->bp_len = strtoull(rest + 1, &rest, 0);
	if (rest == start || (*rest && *rest != ':'))
		return error__set(parser->err, -EINVAL,
				  "write a breakpoint as mem:address[/length][:rwx]");
	for (rest += *rest == ':'; *rest && strchr("rwx", *rest); rest++)
		attr->bp_type |= *rest == 'r' ? HW_BREAKPOINT_R :
				 *rest == 'w' ? HW_BREAKPOINT_W :
						HW_BREAKPOINT_X;
	attr->bp_type = attr->bp_type ?: HW_BREAKPOINT_RW;
	if (!attr->bp_len)
		attr->bp_len =
			attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	return event__apply_modifiers(event, rest + (*rest == ':'), parser->err);
}

static int event_parser__unknown(struct event_parser *parser, bool has_slashes)
{
	const char *remedy = vendor_events__missing();

	return error__set(parser->err, -EINVAL,
			  "no such %s; the list command shows what there is%s%s",
			  has_slashes ? "PMU or event" : "event",
			  remedy ? ", and for the names of CPU vendors, " : "", remedy ?: "");
}

/* Tracepoints, or else a vendor's event in the syntax of libpfm4. */
static int event_parser__with_colon(struct event_parser *parser, const struct event_text *text)
{
	size_t before = parser->list->events.nr;
	int vendor, ret = strstr(text->whole, "::") ? event_parser__unknown(parser, false) :
						      event_parser__tracepoints(parser, text);

	if (!ret || parser->list->events.nr != before)
		return ret;
	vendor = event_parser__vendor(parser, text);
	return vendor > 0 ? ret : vendor;
}

static bool parse_raw(const char *name, u64 *config)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (!digits || digits > 16 || name[1 + digits])
		return false;
	*config = strtoull(name + 1, NULL, 16);
	return true;
}

static int event_parser__pass(struct event_parser *parser, const char *whole)
{
	char *name = arena__strdup(&parser->list->arena, whole), *slash = strchr(name, '/'), *end;
	struct event_text text = { whole, name, "", "" };
	u64 config;
	u32 type;
	int ret;

	if (str__starts(whole, "mem:"))
		return event_parser__breakpoint(parser, whole);
	if (slash) {
		end = strrchr(name, '/');
		if (end == slash)
			return error__set(parser->err, -EINVAL, "its terms lack the closing slash");
		*slash = *end = '\0';
		text.terms = slash + 1;
		text.modifiers = end + 1 + (end[1] == ':');
	} else if ((end = strrchr(name, ':'))) {
		*end = '\0';
		if (is_modifiers(end + 1) || strchr(name, ':') ||
		    event_name__parse(name, &type, &config))
			text.modifiers = end + 1;
		else
			*end = ':';
	}
	if (strchr(name, ':') || strstr(whole, "::"))
		return event_parser__with_colon(parser, &text);
	if (event_name__parse(name, &type, &config))
		return event_parser__generic(parser, &text, type, config);
	if (parse_raw(name, &config))
		return event_parser__generic(parser, &text, PERF_TYPE_RAW, config);
	ret = event_parser__pmu(parser, &text, slash);
	if (ret > 0)
		ret = event_parser__vendor(parser, &text);
	return ret > 0 ? event_parser__unknown(parser, slash) : ret;
}

/* Adds all that one name stands for. */
static int event_parser__event(struct event_parser *parser, const char *text)
{
	const struct evlist *list = parser->list;
	size_t first = list->events.nr;
	int ret = 0;

	if (parser->host->nr_core_pmus < 2) {
		ret = event_parser__pass(parser, text);
	} else {
		parser->is_later_pass = false;
		vec__for_each(pmu, &parser->host->pmus) {
			if (!pmu->core)
				continue;
			parser->core = pmu;
			parser->used_core = false;
			ret = event_parser__pass(parser, text);
			if (ret || !parser->used_core)
				break;
			parser->is_later_pass = true;
		}
	}
	for (size_t i = first; i < list->events.nr; i++) {
		if (list->events.items[i]->pmu)
			list->events.items[i]->first_instance = list->events.items[first];
	}
	return ret;
}

/* Cuts the next item off a list, at a comma outside braces, slashes and quotes. */
static const char *take_item(const char **list, struct arena *arena)
{
	const char *start = *list + strspn(*list, " "), *c = start, *event = start;
	bool in_braces = false, in_terms = false, in_quotes = false;

	for (; *c && (*c != ',' || in_braces || in_terms); c++) {
		if (*c == '\'')
			in_quotes = !in_quotes;
		else if (*c == '/' && !in_quotes && !str__starts(event, "mem:"))
			in_terms = !in_terms;
		else if (!in_terms && strchr("{},", *c))
			in_braces = *c != '}', event = c + 1;
	}
	*list = *c ? c + 1 : NULL;
	while (c > start && c[-1] == ' ')
		c--;
	return arena__strndup(arena, start, c - start);
}

/* An event, or [name]{event,...}[:modifiers]. */
static int event_parser__group(struct event_parser *parser, const char *text)
{
	const char *open = strchr(text, '{'), *close = strrchr(text, '}'), *members;
	struct evlist *list = parser->list;
	size_t first = list->events.nr;
	int ret = 0;

	if (!open && !close)
		return event_parser__event(parser, text);
	if (!open || close < open || strchr(open + 1, '{') || (close[1] && close[1] != ':'))
		return error__set(parser->err, -EINVAL,
				  "write a group as {event,event}[:modifiers]");
	members = arena__strndup(&list->arena, open + 1, close - open - 1);
	while (!ret && members)
		ret = event_parser__event(parser, take_item(&members, &list->arena));
	if (ret || first == list->events.nr)
		return ret;
	evlist__group_from(list, first);
	for (size_t i = first; !ret && i < list->events.nr; i++) {
		struct event *event = list->events.items[i];

		if (event->leader == event && open > text)
			event->evsel.group_name = arena__strndup(&list->arena, text, open - text);
		ret = event__apply_modifiers(event, close + 1 + !!close[1], parser->err);
	}
	return ret;
}

int evlist__parse(struct evlist *list, const char *text, struct error *err)
{
	struct error cause;
	struct event_parser parser = { .list = list, .host = list->host, .err = &cause };
	size_t first = list->events.nr;

	host__load_pmus(list->host);
	while (text) {
		const char *item = take_item(&text, &list->arena);
		int ret = event_parser__group(&parser, item);

		if (ret) {
			list->events.nr = first;
			return error__set(err, ret, "event '%.200s': %s", item, cause.text);
		}
	}
	list->last_parsed = first;
	return 0;
}
