/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jitdump that a runtime writes: an index of the code it loaded, built by one walk over the
 * records. Names, code, lines and unwinding data stay in the file until they are asked for. It
 * knows nothing of recordings, and does no locking.
 */
#ifndef LIVEPERF_FORMAT_JITDUMP_H
#define LIVEPERF_FORMAT_JITDUMP_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#define JITDUMP_VERSION	 1
#define JITDUMP_FLAG_TSC 1

/* Code at an address from a time on. A move is another load of the same records. */
struct jit_load {
	u64 addr, time;
	u64 record, debug, unwind; /* where its records are; 0 for none */
	u32 size;
	u32 pid;
};

/* A zeroed jitdump has no loads. */
struct jitdump {
	struct span bytes;
	bool swap;
	u32 version, machine, pid;
	u64 flags;
	bool is_v8;
	VEC(struct jit_load) loads; /* in the order of the file */

	u64 parsed;		    /* where the whole records end */
	u64 skipped, first_skipped; /* bytes that were no record, with good records after them */
	bool zero_times;
	/* Whether some line table starts at its function, and whether some start late. */
	bool lines_on_time, lines_late;

	/* What later records refer back to. */
	struct u64map load_by_index, pending_by_addr;
	u64_vec pending_debug;
	size_t nr_indexed;
	u64 pending_unwind, shared_unwind;
};

/*
 * Indexes @bytes, or what has been added to them since the last call. @mapped says that their
 * pages may be released. It fails only if the header is no jitdump's.
 */
int jitdump__parse(struct jitdump *dump, struct span bytes, bool mapped, struct error *err);
void jitdump__exit(struct jitdump *dump);

static inline bool jitdump__is_torn(const struct jitdump *dump)
{
	return dump->parsed < dump->bytes.size;
}

struct jit_function {
	const char *name;
	struct span code; /* empty if the writer left it out */
	u64 addr;	  /* where it was first loaded */
	u64 index;
	u32 tid;
};

struct jit_function jitdump__function(const struct jitdump *dump, const struct jit_load *load);

struct jit_line {
	u32 offset; /* in the function */
	u32 line, discriminator;
	const char *file;
};

typedef VEC(struct jit_line) jit_line_vec;

/*
 * Replaces @lines with a function's rows, ascending. @bias is what its writer is known to add to
 * their addresses; see jitdump__line_bias().
 */
void jitdump__lines(const struct jitdump *dump, const struct jit_load *load, u32 bias,
		    struct arena *arena, jit_line_vec *lines);
u32 jitdump__line_bias(const struct jitdump *dump, const char *path);

struct jit_frame {
	const char *function, *file; /* in the dump */
	u32 line;
};

/*
 * Finds the frames at @offset in a function, innermost first, and returns how many. That is 0 if
 * the dump's writer does not tell of inlining.
 */
size_t jitdump__inlines(const struct jitdump *dump, const struct jit_load *load, u32 offset,
			struct jit_frame *frames, size_t max);

struct jit_unwind {
	struct span eh_frame, eh_frame_hdr;
	u64 eh_frame_addr, eh_frame_hdr_addr; /* where the writer took them to be */
	u64 mapped_size;
};

bool jitdump__unwind(const struct jitdump *dump, const struct jit_load *load,
		     struct jit_unwind *unwind);

/* Returns a cursor on the body of the record at @offset, which a load must have named. */
struct cursor jitdump__record(const struct jitdump *dump, u64 offset);

bool jitdump__is_32bit(const struct jitdump *dump);
/* Returns whether a mapping of @path announces a jitdump. */
bool jitdump__is_marker(const char *path);

#endif
