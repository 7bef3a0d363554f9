/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the runtimes that are built on V8 have in common, on the recorder's and the reader's side.
 */
#ifndef LIVEPERF_RUNTIME_V8_V8_H
#define LIVEPERF_RUNTIME_V8_V8_H

#include "runtime/jit-name.h"
#include "runtime/v8/switches.h"

/* What a name has after its colon, for each tier. */
enum {
	MARK_INTERPRETED = '~',
	MARK_BASELINE = '^',
	MARK_MAGLEV = '+',
	MARK_TURBOFAN = '*'
};

/* These are for the members of struct runtime_ops. */
bool v8__parse_name(const char *symbol, struct arena *arena, struct jit_name *name);
bool v8__asks_for_files(const char *const *args);

/* Its struct runtime_files. The runtimes differ only in how a command line asks for the log. */
/* clang-format off */
#define V8_FILES(asks_for_log) {			\
	.are_asked_for = v8__asks_for_files,		\
	.side_file = "isolate-0x*-%d-v8.log",		\
	.side_file_is_asked_for = (asks_for_log),	\
	.dump_dir = V8_DUMP_DIR "*",			\
}
/* clang-format on */

#endif
