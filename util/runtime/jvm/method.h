/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The Java methods that have been read, by the address of their Method. What a zeroed table gives
 * out lives until its next sweep.
 */
#ifndef LIVEPERF_RUNTIME_JVM_METHOD_H
#define LIVEPERF_RUNTIME_JVM_METHOD_H

#include "runtime/vm/vm.h"

struct jvm;

/* The bytecodes from ->index on, up to the next row, are of ->line. */
struct jvm_line {
	u64 index;
	u32 line;
};

struct jvm_method {
	const char *name, *file; /* "app.Hot.inner(int)", and "app/Hot.java" or NULL */
	u64 bytecodes;
	u32 nr_bytecodes;	/* 0 for a native method */
	struct jvm_line *lines; /* ascending; there is at least one */
	u32 nr_lines;
	u64 interpreted; /* its made-up address; 0 until it is needed */

	u64 identity; /* a hash of what it was read from */
	struct sighting seen;
	u64 ran; /* the time of the sample for which it was last read */
};

struct jvm_methods {
	struct u64map by_address;
	VEC(struct jvm_method *) all;
	struct arena arena;
};

void jvm_methods__exit(struct jvm_methods *methods);
/* Forgets all if there are too many. */
void jvm_methods__sweep(struct jvm_methods *methods);

/* Returns the method that was at @address at the time of the sample, or NULL. */
struct jvm_method *jvm__method(struct jvm *jvm, u64 address);
/* The same for one that compiled code points to now, which keeps it alive. */
struct jvm_method *jvm__live_method(struct jvm *jvm, u64 address);
u32 jvm_method__line(const struct jvm_method *method, s32 index);
/* Returns the made-up address of the bytecode at @index in the interpreter, or 0. */
u64 jvm_method__interpreted(struct jvm_method *method, struct jvm *jvm, u32 index);

#endif
