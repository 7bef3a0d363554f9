/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes and off-CPU time in a recording. Each hook belongs to the recorder that it is added to. */
#ifndef LIVEPERF_RECORD_STAGES_PROBE_H
#define LIVEPERF_RECORD_STAGES_PROBE_H

#include "bpf/probe.h"
#include "record/recorder.h"

/* As evlist__parse(), but the names that end in .c or .o go to @probes. The list owns them. */
int evlist__parse_with_probes(struct evlist *list, const char *text, str_vec *probes,
			      struct error *err);

/*
 * Compiles the probes at @paths and adds their hooks; before recorder__start(). What the compiler
 * and later the verifier have to say goes to the recorder's diag.
 */
int recorder__add_probes(struct recorder *rec, const str_vec *paths,
			 const struct probe_options *options, struct error *err);

/* An event "offcpu-time", with a sample for each time a thread was blocked. */
struct record_hook *off_cpu_hook__new(void);

/* Loads @probe for the recorder's target. */
int recorder__load_probe(struct recorder *rec, struct probe *probe, struct error *err);
/* Adds an event on every CPU that programs can write to. */
int recorder__add_output_event(struct recorder *rec, const char *name, struct event **event,
			       struct error *err);

#endif
