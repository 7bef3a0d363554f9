// SPDX-License-Identifier: GPL-2.0-only
#include "format/wall.h"

#include <strings.h>

#include "base/str.h"

static const char *const state_names[NR_THREAD_STATES] = {
	[STATE_NONE] = "-",
	[STATE_RUNNING] = "running",
	[STATE_RUNNABLE] = "runnable",
	[STATE_SLEEPING] = "sleeping",
	[STATE_IO] = "io",
};

const char *thread_state__name(enum thread_state state)
{
	return state_names[state];
}

static u32 states_called(const char *name)
{
	if (!strcasecmp(name, "off-cpu"))
		return BIT(STATE_RUNNABLE) | BIT(STATE_SLEEPING) | BIT(STATE_IO);
	for (int state = STATE_RUNNING; state < NR_THREAD_STATES; state++) {
		if (!strcasecmp(name, state_names[state]))
			return BIT(state);
	}
	return 0;
}

int thread_states__parse(const char *list, u32 *states, struct error *err)
{
	struct arena arena = { 0 };
	str_vec names = { 0 };
	bool are_known = true;

	*states = 0;
	str__split(list, ", ", &arena, &names);
	vec__for_each(name, &names) {
		are_known &= !!states_called(*name);
		*states |= states_called(*name);
	}
	vec__exit(&names);
	arena__exit(&arena);
	if (are_known && *states)
		return 0;
	return error__set(err, -EINVAL,
			  "--state %s: give a list of running, runnable, sleeping, io or off-cpu",
			  list);
}

bool evsel__is_wall(const struct evsel *evsel)
{
	if (evsel->counts_waits)
		return true;
	return evsel__is_clock(evsel) && evsel__has(evsel, PERF_SAMPLE_RAW) && evsel->name &&
	       str__starts(evsel->name, WALL_EVENT_NAME);
}
