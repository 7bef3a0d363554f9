/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the frames of Ruby's own interpreter, CRuby. runtime/walk/interpreter.h has the contract.
 */
#ifndef LIVEPERF_RUNTIME_RUBY_INTERPRETER_H
#define LIVEPERF_RUNTIME_RUBY_INTERPRETER_H

#include "runtime/walk/interpreter.h"

/* A function's symbol is this, and then "Foo#bar@/app/foo.rb:12", or "Array#each" for one in C. */
#define RUBY_SYMBOL_PREFIX "rb::"

extern const struct interpreter_ops ruby_interpreter;

/* Sets ->layout for a version such as "3.4.1", or returns false. */
bool ruby__choose_layout(struct interpreter *interpreter, const char *version);
/* Adds the code of vm_exec_core() to @loop, if it can be found. */
void ruby__find_loop(const struct image *image, range_set *loop);

int ruby__verify(struct interpreter *interpreter, struct remote *remote, struct error *err);
bool ruby__find_thread(const struct interpreter *interpreter, struct remote *remote,
		       struct inner_thread thread, struct walk_thread *found);
bool ruby__describe(const struct interpreter *interpreter, struct remote *remote,
		    const struct walk_frame *frame, struct arena *arena,
		    struct lang_function *function);

#endif
