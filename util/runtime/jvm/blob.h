/* SPDX-License-Identifier: GPL-2.0-only */
/* A blob is one piece of HotSpot's code cache: a compiled method, or some stubs. */
#ifndef LIVEPERF_RUNTIME_JVM_BLOB_H
#define LIVEPERF_RUNTIME_JVM_BLOB_H

#include "runtime/vm/known-code.h"

struct jvm;

/* Some instructions of a compiled method at which its frame does not have its usual size. */
struct partial_frame {
	u64 start, end; /* offsets in the code */
	u32 size;	/* what there is of it, with the return address if that is on the stack */
	bool has_link;	/* the caller's frame pointer is in it, and not just in its register */
};

typedef VEC(struct partial_frame) partial_frame_vec;

enum blob_kind {
	BLOB_METHOD,
	BLOB_WRAPPER, /* of a native method, which has no scopes */
	BLOB_STUBS,
	BLOB_CONTINUATION_STUBS,
	BLOB_UPCALL,
};

struct jvm_blob {
	struct known_code known;
	enum blob_kind kind;
	u64 address;
	u64 identity;
	u32 frame_size;	    /* in bytes; 0 if it has none, or it varies */
	u32 frame_complete; /* the offset from which a stub has that frame */

	/* The rest is of a compiled method. */
	u64 deopt_handlers[2];
	u32 saved_pc;	   /* where its frame has the return address that one of those replaced */
	u64_vec described; /* the offsets that have a scope, ascending */
	partial_frame_vec partial; /* ascending */
};

extern const struct known_code_ops jvm_blob_ops;

bool jvm__is_in_code_cache(const struct jvm *jvm, u64 pc);
/* Returns the blob with the code at @pc, or NULL. It lives until the next look begins. */
struct jvm_blob *jvm__blob(struct jvm *jvm, u64 pc);

/* Returns whether a call in @blob can return to @pc. */
bool jvm_blob__has_call_site(const struct jvm_blob *blob, struct jvm *jvm, u64 pc);
/* Returns NULL if the frame is whole at @pc. */
const struct partial_frame *jvm_blob__partial_frame(const struct jvm_blob *blob, u64 pc);

#endif
