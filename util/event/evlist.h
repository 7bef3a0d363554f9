/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events to count or sample: parsed from perf's syntax (parse-events.c), then opened on a
 * target with perf's fallbacks (evlist-open.c). The list owns its events, which never move, and
 * their descriptors; it borrows the host. One thread at a time may change it.
 */
#ifndef LIVEPERF_EVENT_EVLIST_H
#define LIVEPERF_EVENT_EVLIST_H

#include "event/target.h"
#include "format/evsel.h"
#include "host/host.h"

enum callchain_mode {
	CALLCHAIN_UNSET,
	CALLCHAIN_NONE,
	CALLCHAIN_FP,
	CALLCHAIN_DWARF,
	CALLCHAIN_LBR,
};

struct callchain_options {
	enum callchain_mode mode;
	u32 stack_size; /* dwarf: the bytes dumped with each sample */
	u32 max_stack;	/* fp: 0 for the kernel's limit */
	bool defer;	/* fp: the user frames are read on the way back from the kernel */
};

static inline bool callchain_options__are_on(const struct callchain_options *options)
{
	return options->mode > CALLCHAIN_NONE;
}

/* An event on one CPU and one thread; either may be -1 for all. */
struct counter {
	int fd; /* -1 if the thread was gone */
	int cpu;
	pid_t tid;
	u64 id;
};

/*
 * An event to open. Its ->evsel is what a reader would know of it, and has the attr that the
 * kernel is given. The ids, index and leader in there are set when the list is opened.
 */
struct event {
	struct evsel evsel;
	const struct pmu *pmu; /* NULL for generic events */
	struct event *leader;  /* itself, unless it is a later member of a group */
	bool is_group_copy;    /* of an earlier event, for the group on another kind of core */
	/* Events that one name stands for, on several PMUs, share the first of them and that name.
	 */
	const struct event *first_instance;
	const char *common_name;
	const char *filter, *cgroup;
	const char *tracepoint; /* "system/event" */
	const char *unit;
	double scale;

	/* What its modifiers and terms asked for. */
	struct callchain_options callchain;
	bool levels_given, guest_given, period_given, no_time, no_inherit;
	bool precise_max, sample_read, weak_group;

	bool counts_only; /* the processor cannot sample it, but a sample can read it */
	bool by_cpu; /* only the CPUs that it is opened on tell the kernel which PMU is meant */
	bool system_wide; /* on every CPU and for every task, whatever the target */
	bool tracking;	  /* it reports mappings and tasks, so it is on even while others are off */
	bool switches_output; /* each of its samples ends a slice */
	bool is_on;	      /* as event__enable() has left it */
	u64 switched_at;      /* when it did, as evsel__now() has it */
	bool unsupported;     /* see OPEN_SKIP_UNSUPPORTED */
	VEC(struct counter) counters;
};

struct evlist {
	struct host *host;
	VEC(struct event *) events;
	size_t last_parsed; /* the first event of the latest evlist__parse() */
	struct arena arena;
};

/* Readers take a synthesized record for the first event's, so it needs that one's sample_id. */
static inline const struct evsel *evlist__first_evsel(const struct evlist *list)
{
	return &list->events.items[0]->evsel;
}

/* For --all-user and --all-kernel; with neither it changes nothing. */
static inline void event__limit_levels(struct event *event, bool user, bool kernel)
{
	if (user || kernel) {
		event->evsel.attr.exclude_kernel = user;
		event->evsel.attr.exclude_user = kernel;
		event->levels_given = true;
	}
}

#define evlist__for_each(each, list)                                              \
	for (struct event **each##_at = (list)->events.items, *each;              \
	     each##_at && each##_at < (list)->events.items + (list)->events.nr && \
	     (each = *each##_at);                                                 \
	     each##_at++)

void evlist__init(struct evlist *list, struct host *host);
void evlist__exit(struct evlist *list);
struct event *evlist__add(struct evlist *list, const char *name, u32 type, u64 config);
/* Of one of its events. It may change until they are open. */
size_t evlist__index(const struct evlist *list, const struct event *event);
void evlist__remove(struct evlist *list, size_t index);

/* Appends the events in @text, such as "{cycles,instructions}:u,sched:*", or none on failure. */
int evlist__parse(struct evlist *list, const char *text, struct error *err);
/* Narrows the tracepoints of the latest evlist__parse() with an expression for the kernel. */
int evlist__add_filter(struct evlist *list, const char *filter, struct error *err);
/* Gives the events their cgroups, in order; a single name serves all that have none. */
int evlist__set_cgroups(struct evlist *list, const char *names, struct error *err);

/* "fp[,depth][,defer]", "dwarf[,size]", "lbr" or "no". */
int callchain_options__parse(struct callchain_options *options, const char *text,
			     struct error *err);

enum {
	OPEN_CYCLES_FALLBACK = 1,  /* cpu-clock stands in for cycles where there is no PMU */
	OPEN_SKIP_UNSUPPORTED = 2, /* an event that the machine lacks is marked, and no error */
	OPEN_ANY_CLOCK = 4,	   /* the attrs' clock is only a preference */
};

/* Opens every event, adjusting attrs and names to what the kernel allows, and says what changed. */
int evlist__open(struct evlist *list, const struct target *target, unsigned int flags,
		 struct diag *diag, struct error *err);
void evlist__close(struct evlist *list);
void event__close(struct event *event);
void event__enable(struct event *event, bool on);
/* Whether any event samples kernel addresses. */
bool evlist__sees_kernel(const struct evlist *list);
/* Whether the samples of any event have all of @fields, which are PERF_SAMPLE_* bits. */
bool evlist__samples(const struct evlist *list, u64 fields);
/* Turns on or off all but the tracking events. */
void evlist__enable(const struct evlist *list, bool on);

static inline bool event__is(const struct event *event, u32 type, u64 config)
{
	/* The upper half of a generic event's config may name a PMU. */
	return event->evsel.attr.type == type && (u32)event->evsel.attr.config == config;
}

/* Whether it is one of the hardware events that the kernel names for every PMU. */
static inline bool event__is_generic(const struct event *event)
{
	return event->evsel.attr.type == PERF_TYPE_HARDWARE ||
	       event->evsel.attr.type == PERF_TYPE_HW_CACHE;
}

/* Whether they count the same, each on its own kind of core. */
bool event__is_like(const struct event *event, const struct event *other);
bool event__same_cgroup(const struct event *event, const struct event *other);

#endif
