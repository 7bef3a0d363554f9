/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells from a command line which runtime it starts, without running it. */
#ifndef LIVEPERF_RUNTIME_COMMAND_H
#define LIVEPERF_RUNTIME_COMMAND_H

#include "runtime/runtime.h"

/*
 * Returns the runtime of the first word of @command that is one's program, or a script for one.
 * That word may follow a wrapper, or be in a shell's -c. @program is then the runtime's file, with
 * links resolved, in @arena. If there is no such word, it returns NO_RUNTIME and @program is empty.
 */
enum runtime command__find_runtime(const char *const *command, struct arena *arena,
				   const char **program);

/* Returns the file that @name stands for as a command, with links resolved; or else @name. */
const char *command__find_program(const char *name, struct arena *arena);
/* Returns whether one of its words is a program that may start a virtual machine which is read. */
bool command__may_start_vm(const char *const *command, struct arena *arena);

#endif
