// SPDX-License-Identifier: GPL-2.0-only
#include "output/advice/advisor.h"

#include "runtime/detect.h"

#define MAX_NAMED_DSOS 3

void advisor__init(struct advisor *advisor, const struct profile *profile, struct notes *notes)
{
	*advisor = (struct advisor){ .profile = profile,
				     .machine = &profile->session->machine,
				     .recipe = profile->session->recipe,
				     .notes = notes };
	vec__for_each(evsel, &profile->session->recording.evsels)
		advisor->by_time |= evsel__is_wall(evsel);
}

void advisor__exit(struct advisor *advisor)
{
	free(advisor->runtimes);
}

enum runtime advisor__runtime(struct advisor *advisor, u32 space)
{
	if (space >= advisor->machine->spaces.nr)
		return NO_RUNTIME;
	if (!advisor->runtimes)
		advisor->runtimes = runtimes__by_space(advisor->machine);
	return runtime_set__first(advisor->runtimes[space]);
}

const char *advisor__describe_share(struct advisor *advisor, double percent)
{
	return advisor__printf(advisor, "%.2f%% of %s", percent,
			       advisor->by_time ? "the time" : "samples");
}

void culprits__add(struct culprits *culprits, u32 dso, u64 weight)
{
	u32 *slot;

	if (dso == NO_ID)
		return;
	slot = u64map__slot(&culprits->seen, dso);
	if (*slot == NO_ID) {
		*slot = culprits->dsos.nr;
		vec__push(&culprits->dsos, (struct keyed){ 0, dso });
	}
	culprits->dsos.items[*slot].key += weight;
}

void culprits__exit(struct culprits *culprits)
{
	u64map__exit(&culprits->seen);
	vec__exit(&culprits->dsos);
}

static int compare_weights(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return compare(b->key, a->key) ?: compare(a->value, b->value);
}

const char *advisor__name_culprits(struct advisor *advisor, struct culprits *culprits)
{
	struct buf list = { 0 };
	const char *text;

	vec__sort(&culprits->dsos, compare_weights);
	for (size_t i = 0; i < min(culprits->dsos.nr, MAX_NAMED_DSOS); i++) {
		const char *name =
			profile__dso(advisor->profile, culprits->dsos.items[i].value)->name;

		buf__puts(&list, i ? ", " : "");
		buf__add_printable(&list, name, strlen(name));
	}
	if (culprits->dsos.nr > MAX_NAMED_DSOS)
		buf__printf(&list, " and %zu more", culprits->dsos.nr - MAX_NAMED_DSOS);
	text = arena__strdup(&advisor->notes->arena, buf__str(&list));
	buf__exit(&list);
	return text;
}
