/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The V8 of a process, read from outside as runtime/vm/vm.h describes. Each worker has an isolate,
 * with a heap of its own. They are all in one address space, and nothing here tells them apart.
 */
#ifndef LIVEPERF_RUNTIME_V8_ISOLATES_H
#define LIVEPERF_RUNTIME_V8_ISOLATES_H

#include "runtime/v8/bytecode.h"
#include "runtime/v8/code.h"

/* In words from the frame pointer. */
enum {
	SLOT_RETURN = 1,
	SLOT_LINK = 0,
	SLOT_CONTEXT = -1, /* or in a frame that is no function's, a number for its type */
	SLOT_FUNCTION = -2,
	SLOT_BYTECODE = -4,
	SLOT_OFFSET = -5, /* in baseline code it has an object instead */
	SLOT_FEEDBACK = -6,
};

/* By their DWARF numbers. */
enum {
	REG_CLOSURE = 5,
	REG_OFFSET = 9,
	REG_SCRATCH = 10,
	REG_BYTECODE = 12
};

struct v8_isolates {
	struct vm vm;
	struct v8_heap heap;
	struct v8_functions functions;
	struct v8_bytecodes bytecodes;
	struct known_codes codes;
	/* By a return address in the builtins: whether it is in the interpreter. */
	struct u64map builtin_sites;
	struct u64map foreign_areas; /* where code was lately sought in vain, as keys */
	u64 foreign_until;	     /* the time at which those are forgotten */
};

extern const struct vm_ops v8_vm;

enum step v8__step(struct v8_isolates *v8, struct guided_step *step);

#endif
