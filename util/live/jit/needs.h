/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The addresses that a process's samples refer to, for as long as a function may yet turn up for
 * them. They are those that inject goes by: the sample's own, its call chain, its branch records,
 * and every register or word of a stack dump that points into executable memory.
 */
#ifndef LIVEPERF_LIVE_JIT_NEEDS_H
#define LIVEPERF_LIVE_JIT_NEEDS_H

#include "live/jit/processes.h"

struct need {
	u64 address;
	u64 last;      /* the time of the last sample that referred to it */
	bool is_fresh; /* that has changed since it was last looked up */
	bool is_met;   /* no file can add anything about it */
};

/* What a reader has been given from one source. */
struct excerpt {
	u64 source; /* its id */
	u32 nr_rewrites;
	u64 nr_updates; /* of the source, when all needs were last looked up in it */
	bool has_head;
	struct jitdump_status status;
	struct u64map functions; /* as keys */
	code_vec lines;		 /* the same functions if it is a map, in the order of the file */
};

void excerpt__forget_functions(struct excerpt *excerpt);

struct jit_needs {
	VEC(struct need) all;
	struct u64map by_address;
	u32_vec fresh;
	VEC(struct excerpt) excerpts;
};

/* Notes what @record needs, if it is a sample or a deferred call chain of a watched process. */
void jit_processes__note_needs(struct jit_processes *processes, const struct recording *layout,
			       const struct record *record);
void jit_needs__drop_excerpts(struct jit_needs *needs);
void jit_needs__drop_met(struct jit_needs *needs);
/* What has been given out stays known. */
void jit_needs__drop_all(struct jit_needs *needs);
/* Takes NULL too. */
void jit_needs__delete(struct jit_needs *needs);

#endif
