/* SPDX-License-Identifier: GPL-2.0-only */
/* A JVM that is read from outside, as runtime/vm/vm.h describes. Its parts share this structure. */
#ifndef LIVEPERF_RUNTIME_JVM_JVM_H
#define LIVEPERF_RUNTIME_JVM_JVM_H

#include "runtime/jvm/blob.h"
#include "runtime/jvm/interpreter.h"
#include "runtime/jvm/method.h"
#include "runtime/jvm/structs.h"

/* A name in the dump ends with its tier in brackets, as in "Hot.inner(int) [C2]". */
#define C1_TIER	    "C1"
#define C2_TIER	    "C2"
#define NATIVE_TIER "native"
#define STUB_TIER   "stub"

#define MAX_CODE_HEAPS 8

struct jvm_code_heap {
	u64 start, end; /* of all that is reserved for it */
	u64 address;	/* of its structure */
	u64 segment_map;
	u32 log2_segment;
};

/* How many there have been. The JVM describes only the first of these. */
struct jvm_collections {
	u32 all, full;
};

struct jvm {
	struct vm vm;
	struct jvm_layout layout;
	bool has_layout;
	u32 major;
	bool has_all_scopes; /* its compilers describe all code, and not only the safepoints */
	bool has_told_of_scopes;

	struct jvm_code_heap heaps[MAX_CODE_HEAPS];
	size_t nr_heaps;
	u64 call_stub_return;
	struct jvm_collections collections;
	struct jvm_interpreter interpreter;
	struct jvm_methods methods;
	struct known_codes blobs;
	u64 frozen_mark; /* 0 until it is needed */
};

extern const struct vm_ops jvm_vm;

enum step jvm__step(struct jvm *jvm, struct guided_step *step);

/* Takes the next number from one of HotSpot's compressed streams. */
u32 jvm__take_number(const struct jvm *jvm, struct cursor *cur);

/* These read a field of a structure that has been copied. One that is not in there is 0. */
static inline u64 field__get(struct span copy, u64 offset, size_t size)
{
	u64 value = 0;

	if (offset < copy.size && size <= copy.size - offset)
		memcpy(&value, copy.data + offset, size);
	return value;
}

static inline u64 field__u64(struct span copy, u64 offset)
{
	return field__get(copy, offset, sizeof(u64));
}

static inline u32 field__u32(struct span copy, u64 offset)
{
	return field__get(copy, offset, sizeof(u32));
}

static inline u16 field__u16(struct span copy, u64 offset)
{
	return field__get(copy, offset, sizeof(u16));
}

#endif
