/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An entry point for each parser, which takes any bytes. libFuzzer drives them in
 * build/fuzz/fuzzer, and replay.c runs tests/fuzz/corpus/NAME through them. Neither is in ./perf.
 */
#ifndef LIVEPERF_TESTS_FUZZ_TARGETS_H
#define LIVEPERF_TESTS_FUZZ_TARGETS_H

#include "base/types.h"

/* A directory in which no recorded path leads to anything. */
#define EMPTY_ROOT "/proc/self/fdinfo"

struct fuzz_target {
	const char *name;
	/* It may print. Returns whether the input was understood. */
	bool (*run)(struct span input);
};

/* The last entry has no name. */
extern const struct fuzz_target fuzz_targets[];

/* Returns NULL if no target has that name. */
const struct fuzz_target *fuzz_target__find(const char *name);

/* In targets.c. */
bool fuzz_jitdump(struct span input);
bool fuzz_perf_map(struct span input);

/* In names.c. */
bool fuzz_demangle(struct span input);
bool fuzz_long_name(struct span input);
bool fuzz_loaded_image(struct span input);

/* In agent.c. */
bool fuzz_agent_text(struct span input);
bool fuzz_parcel(struct span input);
bool fuzz_reply(struct span input);

/* In followers.c. */
bool fuzz_followed_dump(struct span input);
bool fuzz_followed_map(struct span input);

/* In python.c. */
bool fuzz_python_memory(struct span input);

/* In php.c. */
bool fuzz_php_memory(struct span input);

/* In ruby.c. */
bool fuzz_ruby_memory(struct span input);

/* In vms.c. */
bool fuzz_jvm_memory(struct span input);
bool fuzz_v8_memory(struct span input);
bool fuzz_go_table(struct span input);
bool fuzz_inferred_frames(struct span input);

/* In recordings.c. */
bool fuzz_perf_data(struct span input);
bool fuzz_live_pipe(struct span input);

#endif
