/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Splits a probe between its two targets. C cannot leave a function out by its section, so this
 * is done on clang's unoptimized LLVM assembly, which the module and any clang command both give.
 */
#ifndef LIVEPERF_BPF_PROBE_IR_H
#define LIVEPERF_BPF_PROBE_IR_H

#include "base/buf.h"
#include "base/strpool.h"

/* The variables that live in a BPF map, and where hooks find them. */
struct shared_variables {
	struct strpool names;
	u64_vec addresses; /* by the id of the name */
};

/* Keeps and guards the programs. Adds a line "hook function" to @hooks for each that it drops. */
void probe_ir__for_bpf(const char *text, struct buf *out, struct buf *hooks);

/* Whether the probe has a variable of its own, which hooks and programs might share. */
bool probe_ir__may_share(const char *text);

/* Keeps the hooks. */
void probe_ir__for_host(const char *text, const struct shared_variables *shared, struct buf *out);

#endif
