// SPDX-License-Identifier: GPL-2.0-only
#include "model/jit.h"

#include "format/jit-marker.h"
#include "object/dso/dso-jitdump.h"

/* How far from the recording a dump's stamps may lie and still be on its clock. */
#define CLOCK_SLACK (60 * NSEC_PER_SEC)
#define MAX_RIVALS  256

void jit__exit(struct jit *jit)
{
	vec__exit(&jit->births);
	timeline__exit(&jit->timeline);
	free(jit->originals);
	jit->originals = NULL;
}

/* Whether two functions of different names ever shared an address. */
static bool jit__reuses_addresses(const struct jit *jit)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	struct keyed *order = xcalloc(dump->loads.nr, sizeof(*order));
	const struct jit_load *widest = NULL;
	bool reused = false;

	for (size_t i = 0; i < dump->loads.nr; i++)
		order[i] = (struct keyed){ dump->loads.items[i].addr, i };
	keyed__sort(order, dump->loads.nr);
	for (size_t i = 0; i < dump->loads.nr && !reused; i++) {
		const struct jit_load *load = &dump->loads.items[order[i].value];

		if (widest && load->addr < widest->addr + widest->size)
			reused = strcmp(jitdump__function(dump, load).name,
					jitdump__function(dump, widest).name);
		if (!widest || load->addr + load->size > widest->addr + widest->size)
			widest = load;
	}
	free(order);
	return reused;
}

static enum jit_clock jit__choose_clock(const struct jit *jit, const struct recording *recording,
					bool live)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	u64 first = dump->loads.items->time;
	u64 last = max(vec__last(&dump->loads)->time, dump->status.time);
	u64 end = max(recording->last_time,
		      recording->sideband.nr ? vec__last(&recording->sideband)->key : 0);
	bool monotonic = recording__is_monotonic(recording);
	bool in_time = live || !end || first <= end + CLOCK_SLACK;
	struct diag *diag = recording->options.diag;
	const char *path = jit->dso->id.path, *why;
	bool reused;

	if (dump->zero_times) {
		why = "its records have a zero timestamp";
	} else if (!(dump->flags & JITDUMP_FLAG_TSC)) {
		if (monotonic && in_time)
			return JIT_CLOCK_SAME;
		/* Its addresses never change their meaning, so there is nothing to tell. */
		if (jitdump_path__is_frame_dump(path))
			return JIT_CLOCK_UNKNOWN;
		why = monotonic ? "its timestamps lie after the recording, which used -k mono" :
				  "its clock is not the recording's, which lacks -k mono";
	} else if (recording->timed && !recording->evsels.items->attr.use_clockid &&
		   recording->time_conv.usable &&
		   time_conv__apply(&recording->time_conv, first) <= end + CLOCK_SLACK &&
		   time_conv__apply(&recording->time_conv, last) + CLOCK_SLACK >=
			   recording->first_time) {
		return JIT_CLOCK_TSC;
	} else if (monotonic && in_time && last + CLOCK_SLACK >= recording->first_time) {
		diag__warn(
			diag,
			"%s: its flags say TSC, but its timestamps are nanoseconds and are read so",
			path);
		return JIT_CLOCK_SAME;
	} else {
		why = "its flags say TSC, and the recording cannot convert its timestamps; have the runtime use the clock of -k mono";
	}
	reused = jit__reuses_addresses(jit);
	diag__say(diag, reused || dump->zero_times || dump->flags ? DIAG_WARNING : DIAG_NOTE,
		  "%s: %s; %s", path, why,
		  reused ? "addresses that several functions used stay unnamed" :
			   "no address was reused, so every name is still certain");
	return JIT_CLOCK_UNKNOWN;
}

u64 jit__time(const struct jit *jit, const struct recording *recording, const struct jit_load *load)
{
	if (jit->clock == JIT_CLOCK_TSC)
		return time_conv__apply(&recording->time_conv, load->time);
	return jit->clock == JIT_CLOCK_SAME ? load->time : 0;
}

/* Dates the loads from the one at @first on. Those before it are all older. */
static void jit__add_births(struct jit *jit, const struct recording *recording, size_t first)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);

	vec__reserve(&jit->births, dump->loads.nr - first);
	for (size_t i = first; i < dump->loads.nr; i++)
		vec__push(&jit->births,
			  (struct keyed){ jit__time(jit, recording, &dump->loads.items[i]), i });
	keyed__sort(jit->births.items + first, jit->births.nr - first);
	vec__reserve(&jit->timeline.ranges, jit->births.nr - first);
	for (size_t i = first; i < jit->births.nr; i++) {
		const struct jit_load *load = &dump->loads.items[jit->births.items[i].value];

		timeline__add(&jit->timeline, load->addr, load->addr + load->size);
	}
	timeline__index(&jit->timeline);
}

/* An excerpt gets a function when a sample first needs it, which may be long after its load. */
static bool jit__has_got_older_loads(const struct jit *jit, const struct recording *recording)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);

	for (size_t i = jit->births.nr; jit->births.nr && i < dump->loads.nr; i++) {
		if (jit__time(jit, recording, &dump->loads.items[i]) < vec__last(&jit->births)->key)
			return true;
	}
	return false;
}

void jit__update(struct jit *jit, const struct recording *recording, bool live)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);

	if (live)
		dso_jitdump__refresh(jit->dso);
	else
		dso__load(jit->dso);
	if (!dump->loads.nr)
		return;
	if (!jit->births.nr)
		jit->clock = jit__choose_clock(jit, recording, live);
	if (dump->loads.nr < jit->births.nr || jit__has_got_older_loads(jit, recording))
		jit__exit(jit);
	if (dump->loads.nr > jit->births.nr)
		jit__add_births(jit, recording, jit->births.nr);

	jit->lags = dump->status.size ? dump->status.lags : jitdump__is_torn(dump);
	jit->tear = dump->status.size ? jit__time(jit, recording,
						  &(struct jit_load){ .time = dump->status.time }) :
					vec__last(&jit->births)->key;
}

static bool jit__is_visible(const struct jit *jit, const struct jit_viewer *viewer, u32 index)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	const struct keyed *birth = &jit->births.items[index];
	u32 pid = dump->loads.items[birth->value].pid;

	if (viewer->shared || (pid == (u32)viewer->pid && pid != dump->pid))
		return true;
	return birth->key <= viewer->forked && (pid == dump->owner || pid == dump->pid);
}

u32 jit__find(const struct jit *jit, const struct jit_viewer *viewer, u64 addr, u64 time,
	      struct validity *valid)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	u32 next, found = NO_ID;
	u32 index = timeline__find(&jit->timeline, addr,
				   vec__count_at_most(&jit->births, key, time), &next);

	if (next != NO_ID)
		valid->last_time = min(valid->last_time, jit->births.items[next].key - 1);
	if (index != NO_ID)
		valid->first_time = max(valid->first_time, jit->births.items[index].key);
	for (int i = 0; index != NO_ID;
	     index = timeline__find(&jit->timeline, addr, index, &next)) {
		if (++i > MAX_RIVALS)
			return NO_ID;
		if (!jit__is_visible(jit, viewer, index))
			continue;
		if (jit->clock != JIT_CLOCK_UNKNOWN)
			return index;
		if (found == NO_ID)
			found = index;
		else if (strcmp(jitdump__function(dump, &dump->loads.items[index]).name,
				jitdump__function(dump, &dump->loads.items[found]).name))
			return NO_ID;
	}
	return found;
}
