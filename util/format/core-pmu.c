// SPDX-License-Identifier: GPL-2.0-only
#include "format/core-pmu.h"

#include <fnmatch.h>

#include "base/str.h"

#define MODIFIER_LETTERS "ukhpPGHSDIWebRX"

static u32 add_printable(struct strpool *pool, const char *name)
{
	struct buf text = { 0 };
	u32 id;

	buf__add_printable(&text, name, strlen(name));
	id = strpool__intern(pool, buf__str(&text), text.len);
	buf__exit(&text);
	return id;
}

void core_pmus__init(struct core_pmus *pmus, const struct env *env)
{
	struct cursor cur = env__feature(env, FEATURE_HYBRID_TOPOLOGY);

	*pmus = (struct core_pmus){ 0 };
	for (u32 nr = cursor__u32(&cur); nr && !cur.overrun; nr--) {
		add_printable(&pmus->listed, cursor__header_str(&cur));
		cursor__header_str(&cur); /* its CPUs */
	}
	cur = env__feature(env, FEATURE_PMU_MAPPINGS);
	for (u32 nr = cursor__u32(&cur); nr && !cur.overrun; nr--) {
		u32 type = cursor__u32(&cur);
		u32 name = add_printable(&pmus->names, cursor__header_str(&cur));

		*u64map__slot(&pmus->name_by_type, type) = name;
	}
}

void core_pmus__exit(struct core_pmus *pmus)
{
	strpool__exit(&pmus->listed);
	strpool__exit(&pmus->names);
	u64map__exit(&pmus->name_by_type);
}

/* Pipes, live sessions and perf's older recordings on Arm have no topology, so names count too. */
static bool core_pmus__has(const struct core_pmus *pmus, const char *name)
{
	static const char *const patterns[] = { "cpu_core", "cpu_atom", "cpu_lowpower",
						"armv[789]_*", "apple_*_pmu" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return *name && strpool__find(&pmus->listed, name, strlen(name)) != NO_ID;
}

/* Takes ":modifiers" off the end of @text, and returns them; "" if it has none. */
static const char *cut_modifiers(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, MODIFIER_LETTERS)])
		return "";
	*colon = '\0';
	return colon + 1;
}

/* How the terms of "pmu/terms/" are written with no PMU, or failing that with the usual one. */
static const char *stem_of_terms(const char *terms, struct arena *arena)
{
	int first = (int)strcspn(terms, ",=");

	if (!first || terms[first] == '=')
		return arena__printf(arena, "cpu/%s/", terms);
	if (!terms[first])
		return terms;
	return arena__printf(arena, "%.*s/%s/", first, terms, terms + first + 1);
}

struct event_parts core_pmus__split_name(const struct core_pmus *pmus, const char *name,
					 struct arena *arena)
{
	char *text = arena__strdup(arena, name);
	char *open = strchr(text, '/'), *close = strrchr(text, '/');
	const char *modifiers, *inner_modifiers;

	if (open == close) {
		modifiers = cut_modifiers(text);
		return (struct event_parts){ .stem = text, .modifiers = modifiers };
	}
	modifiers = name + (close - text) + 1 + (close[1] == ':');
	close[1] = *open = '\0';
	if (!core_pmus__has(pmus, text)) {
		*open = '/';
		return (struct event_parts){ .stem = text, .modifiers = modifiers };
	}
	/* Up to version 6.4, perf writes "cpu_core/cycles:u/". */
	*close = '\0';
	inner_modifiers = cut_modifiers(open + 1);
	return (struct event_parts){
		.pmu = text,
		.stem = stem_of_terms(open + 1, arena),
		.modifiers = arena__printf(arena, "%s%s", inner_modifiers, modifiers),
	};
}

static const char *core_pmus__name(const struct core_pmus *pmus, u32 type)
{
	u32 id = u64map__get(&pmus->name_by_type, type);

	return id == NO_ID ? NULL : strpool__str(&pmus->names, id);
}

struct event_parts core_pmus__split_event(const struct core_pmus *pmus, const struct evsel *evsel,
					  struct arena *arena)
{
	struct event_parts parts = core_pmus__split_name(pmus, evsel->name, arena);
	u32 core_type = evsel__core_type(evsel);
	const char *name = core_pmus__name(pmus, core_type ?: evsel->attr.type);

	if (parts.pmu)
		return parts;
	if (name && (core_type || core_pmus__has(pmus, name)))
		parts.pmu = arena__strdup(arena, name);
	else if (core_type)
		parts.pmu = arena__printf(arena, "pmu%u", core_type);
	return parts;
}

const char *event_parts__plain_name(const struct event_parts *parts, struct arena *arena)
{
	bool needs_colon = *parts->modifiers && !str__ends(parts->stem, "/");

	return arena__printf(arena, "%s%s%s", parts->stem, needs_colon ? ":" : "",
			     parts->modifiers);
}
