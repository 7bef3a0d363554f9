/* SPDX-License-Identifier: GPL-2.0-only */
/* HotSpot's interpreter is code that it generates as it starts, in pieces that it calls codelets.
 */
#ifndef LIVEPERF_RUNTIME_JVM_INTERPRETER_H
#define LIVEPERF_RUNTIME_JVM_INTERPRETER_H

#include "runtime/vm/vm.h"

struct jvm;

/* A zeroed one has no code. */
struct jvm_interpreter {
	u64 start;
	struct buf code;
	range_set entering;   /* where a method has been called, and has no frame yet */
	struct range locking; /* the codelet of monitorenter */
	u64 mark;	      /* the made-up address for where it runs no method; or 0 */
};

/* Returns false if the JVM has not finished generating it. */
bool jvm_interpreter__read(struct jvm_interpreter *interpreter, struct jvm *jvm);
void jvm_interpreter__exit(struct jvm_interpreter *interpreter);

static inline bool jvm_interpreter__has(const struct jvm_interpreter *interpreter, u64 pc)
{
	return pc - interpreter->start < interpreter->code.len;
}

#endif
