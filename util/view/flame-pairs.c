// SPDX-License-Identifier: GPL-2.0-only
/* Which event of a baseline each event of a flame is compared with. */
#include "view/flame.h"

static u32 evsel__modes(const struct evsel *evsel)
{
	/* Wall-clock time is all of a thread's, whatever its samples may show. */
	if (evsel__is_wall(evsel))
		return FLAME_MODE_USER | FLAME_MODE_KERNEL;
	return (evsel->attr.exclude_user ? 0 : FLAME_MODE_USER) |
	       (evsel->attr.exclude_kernel ? 0 : FLAME_MODE_KERNEL);
}

/* For events of one kind: whether what they count has any part in common. */
static bool evsels__overlap(const struct evsel *a, const struct evsel *b)
{
	return evsel__is_wall(a) == evsel__is_wall(b) && a->counts_waits == b->counts_waits &&
	       (evsel__modes(a) & evsel__modes(b));
}

/* Both of the kernel's clocks give the time that a thread ran for, so either will do. */
static const struct view_event *view_events__find_partner(const struct view_events *baseline,
							  const struct view_events *events,
							  const struct view_event *event)
{
	const struct view_event *alike = view_events__find_alike(baseline, events, event);

	if (alike && evsels__overlap(alike->evsel, event->evsel))
		return alike;
	vec__for_each(other, &baseline->list) {
		if (evsel__is_clock(event->evsel) && evsel__is_clock(other->evsel) &&
		    evsels__overlap(other->evsel, event->evsel))
			return other;
	}
	return NULL;
}

static void flame__add_pair(struct flame *flame, const struct view_event *event,
			    const struct view_event *partner)
{
	u32 modes = evsel__modes(event->evsel), other_modes = evsel__modes(partner->evsel);
	const struct flame_pair pair = {
		.event = strpool__intern(&flame->strings, event->name, strlen(event->name)),
		.partner = strpool__intern(&flame->strings, partner->name, strlen(partner->name)),
		.only_mode = modes == other_modes ? 0 : modes & other_modes,
	};

	vec__push(&flame->pairs, pair);
}

void flame__pair_events(struct flame *flame, const struct view_events *events,
			const struct view_events *baseline)
{
	__autofree bool *is_taken = xcalloc(baseline->list.nr, sizeof(*is_taken));

	/* Events of the same name have the first claim on each other. */
	for (int round = 0; round < 2; round++) {
		vec__for_each(event, &events->list) {
			const struct view_event *partner =
				view_events__find_partner(baseline, events, event);

			if (!partner || is_taken[partner->index] ||
			    (!round && strcmp(partner->name, event->name) != 0))
				continue;
			is_taken[partner->index] = true;
			flame__add_pair(flame, event, partner);
		}
	}
}

const struct flame_pair *flame__pair(const struct flame *flame, const char *event, bool is_baseline)
{
	u32 name = strpool__find(&flame->strings, event, strlen(event));

	vec__for_each(pair, &flame->pairs) {
		if ((is_baseline ? pair->partner : pair->event) == name)
			return pair;
	}
	return NULL;
}

bool flame__compares(const struct flame *flame, const char *event)
{
	u32 name = strpool__find(&flame->strings, event, strlen(event));

	vec__for_each(series, &flame->series) {
		if (series->is_baseline && series->event == name)
			return true;
	}
	return false;
}
