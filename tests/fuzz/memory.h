/* SPDX-License-Identifier: GPL-2.0-only */
/* What the targets share that read made-up memory as that of an interpreter. */
#ifndef LIVEPERF_TESTS_FUZZ_MEMORY_H
#define LIVEPERF_TESTS_FUZZ_MEMORY_H

#include "runtime/walk/interpreter.h"

#define MEMORY_BASE 0x10000
#define MEMORY_TID  7

/* Puts @input at MEMORY_BASE, and returns what @read makes of a walk in that memory. */
bool memory__read(struct span input, bool (*read)(struct walk *walk));

/*
 * Walks ->thread, and describes its innermost @max_frames frames. Returns whether @is_named holds
 * for any of them.
 */
bool walk__names_any(struct walk *walk, const struct interpreter *interpreter, u32 max_frames,
		     bool (*is_named)(const struct lang_function *function, u32 offset));

#endif
