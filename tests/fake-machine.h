/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A host for the tests of events: its sysfs and procfs are directories, and its kernel a function.
 */
#ifndef LIVEPERF_TESTS_FAKE_MACHINE_H
#define LIVEPERF_TESTS_FAKE_MACHINE_H

#include "record/record-options.h"
#include "tests/tests.h"

#define FAKE_PMUS "sys/bus/event_source/devices/"

struct fake_machine {
	struct host host;
	struct evlist list;
	struct target target; /* one thread */
	struct record_options options;
	unsigned int flags; /* for evlist__open() */
	struct error err;
	int (*refusal)(const struct perf_event_attr *attr); /* 0 or a negative errno */
};

/* Writes a file, and the directories that lead to it. */
void fake__put(const char *path, const char *text);

/* Describe the CPUs and PMUs under "sys" first. */
void fake_machine__init(struct fake_machine *m);
void fake_machine__exit(struct fake_machine *m);
/* Each replaces the events in ->list. The second opens them as record would. */
void fake_machine__parse(struct fake_machine *m, const char *events);
int fake_machine__open(struct fake_machine *m, const char *events,
		       int (*refusal)(const struct perf_event_attr *attr));

#endif
