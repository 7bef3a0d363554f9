/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looks for an interpreter in a running process: in its program, which may have any name, and in
 * the libraries that have a runtime's name. Each file is inspected once. Safe across threads.
 */
#ifndef LIVEPERF_RUNTIME_WALK_SEARCH_H
#define LIVEPERF_RUNTIME_WALK_SEARCH_H

#include "host/mapped-file.h"
#include "runtime/table.h"
#include "runtime/walk/interpreter.h"

struct interpreter_search;

struct interpreter_search *interpreter_search__new(void);
/* Takes NULL too. */
void interpreter_search__delete(struct interpreter_search *search);

struct found_interpreter {
	enum runtime runtime;
	struct interpreter interpreter; /* inspected, with its bias, and not verified */
};

/*
 * Returns 0, or -ENOENT if the process has no interpreter. Any other error comes with a clause in
 * @err, and ->runtime and the version are then set as far as they are known. Whatever it returns,
 * the caller exits ->interpreter.
 */
int interpreter_search__in_process(struct interpreter_search *search, pid_t pid,
				   struct found_interpreter *found, struct error *err);

/* Returns the runtimes of known versions that it has come across. */
runtime_set interpreter_search__runtimes(struct interpreter_search *search);

/* Returns whether the file holds an interpreter, even one of an unknown version. */
bool interpreter_search__in_mapping(struct interpreter_search *search,
				    const struct mapped_file *file);
/* Returns whether a program holds or links to one, or is a script that names one. */
bool program__may_start_interpreter(const char *path);

/* Returns whether @path has the name of a runtime whose frames can be read. */
bool path__names_interpreter(const char *path);

#endif
