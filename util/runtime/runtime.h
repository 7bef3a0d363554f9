/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A runtime is a language implementation that makes code as it runs. All that is particular to one
 * is in its folder, and the rest of the program reaches that only through its struct runtime_ops.
 * These are constant, and every function here is safe across threads.
 */
#ifndef LIVEPERF_RUNTIME_RUNTIME_H
#define LIVEPERF_RUNTIME_RUNTIME_H

#include "base/error.h"
#include "base/str-list.h"
#include "runtime/jit-name.h"

struct interpreter_ops;
struct launch;
struct vm_ops;

/* What the guard has to tell about a runtime (runtime/guard/protocol.h). */
struct guard_note {
	const char *text; /* what was left out and why, as a clause */
	/* It comes from a process that might start the runtime, and not from the runtime itself. */
	bool is_precaution;
};

/* The files that a runtime writes because of --jit, as far as record needs to remove them. */
struct runtime_files {
	/* Returns whether a command line, which ends with NULL, asks for the dump or map itself. */
	bool (*are_asked_for)(const char *const *args);
	/* A glob for a file beside the dump, in which %d stands for the pid. */
	const char *side_file;
	bool (*side_file_is_asked_for)(const char *const *args);
	/* A glob for the path of a directory that is made for a single dump. */
	const char *dump_dir;
	/* It creates its perf map even if it compiles nothing. */
	bool always_makes_map;
	/* A switch with which it writes its perf map only when it exits. */
	const char *map_at_exit;
};

/* The first four members are required. */
struct runtime_ops {
	const char *name;	/* as a sentence has it: "Node.js", "the JVM" */
	const char *language;	/* that a summary counts its functions under */
	const char *frame_type; /* what OpenTelemetry calls its functions' frames */
	/* Detects it: extended globs for the names of its programs and libraries, and NULL. */
	const char *const *programs;
	/* How to get names for its code, as a clause. */
	const char *advice;
	/* What a user can start it with to the same end, where --jit has not helped; or NULL. */
	const char *switches;

	/* Adds the switches that make it name its code. NULL if it has none. */
	void (*switch_on)(struct launch *launch);
	/* Its switch_on() deals with a noexec /tmp, so the general note on that does not apply. */
	bool handles_noexec;
	/* By their number, from FIRST_GUARD_NOTE on. */
	const struct guard_note *guard_notes;
	size_t nr_guard_notes;
	/* Makes a running process write a jitdump, and says what came of that. */
	void (*attach)(pid_t pid, struct diag *diag);

	/*
	 * Returns whether @symbol is one of its names, and if so amends @name, which starts out as
	 * the unchanged symbol. New strings go in @arena. The symbol is untrusted.
	 */
	bool (*parse_name)(const char *symbol, struct arena *arena, struct jit_name *name);

	/* Reads its frames from outside (runtime/walk/interpreter.h). NULL if that cannot be done.
	 */
	const struct interpreter_ops *interpreter;
	/* The same, if its frames are on the native stack (runtime/vm/vm.h). */
	const struct vm_ops *vm;
	/* A clause about the generated code that this leaves without a name, with any remedy. */
	const char *blind_spot;

	struct runtime_files files;
};

/* For the advice of a runtime that --jit switches on. The switches follow. */
#define ADVISE_JIT_OR "run 'perf record --jit -g -- COMMAND', or start it with "
/* Sets both members for such a runtime. */
#define ADVISE_SWITCHES(text) .advice = ADVISE_JIT_OR text, .switches = text

#define RUNTIME_DECLARATION(NAME, folder) extern const struct runtime_ops folder##_runtime;
RUNTIME_TABLE(RUNTIME_DECLARATION)

const struct runtime_ops *runtime__ops(enum runtime runtime);
/* Returns one word for it, which is the name of its folder. */
const char *runtime__id(enum runtime runtime);
/* Returns the runtime whose program or library is at @path, or NO_RUNTIME. */
enum runtime runtime__of_file(const char *path);

#endif
