/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * BPF programs as a recording tells of them: KSYMBOL and BPF_EVENT records for those that are
 * loaded already, and the code and source lines of each, which go into a store
 * (format/bpf/bpf-info.h). Records are appended to @out, with the sample_id of @evsel. It keeps no
 * state, and is safe on any thread.
 */
#ifndef LIVEPERF_BPF_BPF_EVENT_H
#define LIVEPERF_BPF_BPF_EVENT_H

#include "format/bpf/bpf-info.h"
#include "format/sample.h"
#include "host/host.h"

/* Returns 0 if we may look at the programs in the kernel, or else a negative errno. */
int bpf_event__check_access(void);

/* Captures each program that @records, which the kernel wrote, say has been loaded. */
void bpf_event__capture_loads(struct bpf_store *store, struct span records);

/*
 * Drops the programs that are no longer loaded, but for the @nr_recent that were captured last, and
 * the BTF that only they had. Nothing else may be using @store.
 */
void bpf_event__forget_unloaded(struct bpf_store *store, size_t nr_recent);

/*
 * Captures and describes every program that is loaded. Returns whether any is of a type that may
 * have a trampoline or a dispatcher.
 */
bool bpf_event__synthesize_programs(struct bpf_store *store, const struct evsel *evsel,
				    struct buf *out);
/*
 * Describes trampolines and dispatchers, which only kallsyms knows of. With @out_of_line it adds
 * the pages of ftrace and kprobes, which text pokes refer to.
 */
void bpf_event__synthesize_images(const struct host *host, bool out_of_line,
				  const struct evsel *evsel, struct buf *out);

#endif
