/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a recording's jitdumps into ELF files and mappings of them, which any perf can read. */
#ifndef LIVEPERF_REWRITE_INJECT_JIT_H
#define LIVEPERF_REWRITE_INJECT_JIT_H

#include "rewrite/rewriter.h"

struct inject_jit_options {
	bool all; /* every load, in upstream's layout, whether or not anything refers to it */
	const char *output; /* files go beside it where they cannot go beside their dump */
};

/* Writes the files, and gives @rewriter their mappings and build-ids. */
int rewriter__inject_jit(struct rewriter *rewriter, const struct inject_jit_options *options,
			 struct error *err);

#endif
