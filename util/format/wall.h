/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The samples of record --wall, as a file has them. Each stands for its period, in nanoseconds, of
 * one thread's life. That time ends about at the sample's own, and the raw data is the state.
 *
 * Frames that are no code, such as the name of a wait, have made-up addresses in the kernel's half.
 * KSYMBOL records name those marks, so that every perf shows them.
 */
#ifndef LIVEPERF_FORMAT_WALL_H
#define LIVEPERF_FORMAT_WALL_H

#include "base/error.h"
#include "format/sample.h"

#define WALL_EVENT_NAME "wall-clock"
#define WALL_FREQUENCY	199 /* by default */
/* What a sample of any other event weighs beside a stretch of time. */
#define CPU_SAMPLE_WEIGHT (NSEC_PER_SEC / WALL_FREQUENCY)

/* No processor has these addresses. */
#define WALL_MARKS_START UINT64_C(0xfe00000000000000)
#define WALL_MARK_SIZE	 16
#define MAX_WALL_MARKS	 65536

/* The mark for time whose stack is not known. */
#define NOT_SAMPLED_NAME "[not sampled]"

/* Files hold these numbers. */
enum thread_state {
	STATE_NONE, /* the sample does not say */
	STATE_RUNNING,
	STATE_RUNNABLE, /* it waits for a CPU */
	STATE_SLEEPING,
	STATE_IO, /* it sleeps, and no signal can wake it */
	NR_THREAD_STATES,
};

const char *thread_state__name(enum thread_state state);
/* Turns a list such as "sleeping,io" into a bit for each state. */
int thread_states__parse(const char *list, u32 *states, struct error *err);

/* Whether its periods are nanoseconds with states: as recorded, or by profile/waits.h. */
bool evsel__is_wall(const struct evsel *evsel);

/* Whether its periods are nanoseconds of any kind. */
static inline bool evsel__counts_time(const struct evsel *evsel)
{
	return evsel__is_wall(evsel) || evsel__is_clock(evsel) || evsel__is_off_cpu(evsel);
}

/*
 * Returns what @count samples weigh among those of all events. One of a wait may stand for
 * microseconds or for hours, so it goes by its time. Any other is like one of a running thread.
 */
static inline u64 evsel__weigh(const struct evsel *evsel, u64 period, u64 count)
{
	return evsel__is_wall(evsel) ? period : count * CPU_SAMPLE_WEIGHT;
}

/* @sample has to be one that record --wall wrote. */
static inline enum thread_state wall_sample__state(const struct sample *sample)
{
	u32 state = sample->raw.size < sizeof(u32) ? 0 : load_u32(sample->raw.data, sample->swap);

	return state < NR_THREAD_STATES ? state : STATE_NONE;
}

static inline bool address__is_wall_mark(u64 address)
{
	return address - WALL_MARKS_START < MAX_WALL_MARKS * WALL_MARK_SIZE;
}

#endif
