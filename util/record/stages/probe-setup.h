/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two stages that load a BPF object share: probes and off-cpu. */
#ifndef LIVEPERF_RECORD_STAGES_PROBE_SETUP_H
#define LIVEPERF_RECORD_STAGES_PROBE_SETUP_H

#include "bpf/probe.h"
#include "record/stage.h"

/* Passes on what the compiler or the verifier has said about @probe since the last call. */
void probe__show_messages(struct probe *probe);
/* Loads @probe for the target of the recording. */
int stage__load_probe(const struct stage *stage, struct probe *probe, struct error *err);
/* Adds an event on every CPU that programs can write to, and puts it in *@event. */
int stage__add_output_event(const struct stage *stage, struct evlist *events, const char *name,
			    struct event **event, struct error *err);

#endif
