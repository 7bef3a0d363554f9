/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jitdump that a runtime writes: an index of the code it loaded, built by one walk over the
 * records. Names, code, lines and unwinding data stay in the file until they are asked for. It
 * knows nothing of recordings, and does no locking.
 */
#ifndef LIVEPERF_FORMAT_JITDUMP_H
#define LIVEPERF_FORMAT_JITDUMP_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/sort.h"
#include "base/vec.h"

#define JITDUMP_MAGIC	    0x4a695444
#define JITDUMP_HEADER_SIZE 40
/* In a line table, this name stands for the file of the entry before. */
#define JITDUMP_SAME_FILE "\xff"
#define JITDUMP_VERSION	  1
#define JITDUMP_FLAG_TSC  1
/* Each record starts with its type, its size and a time. */
#define JITDUMP_PREFIX_SIZE 16

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_CLOSE,
	JIT_CODE_UNWINDING_INFO,
	/* Our own, which other readers skip. Documentation/file-format.txt has their layout. */
	JIT_EXCERPT_STATUS = 0x4c50,
	JIT_SKIPPED,
	ANY_JIT_RECORD = -1,
};

enum {
	STATUS_LAGS = 1,
	STATUS_LINES_ON_TIME = 2,
	STATUS_LINES_LATE = 4,
};

/* What an excerpt says about the dump that it was taken from. */
struct jitdump_status {
	u64 time;  /* of its last load */
	u64 size;  /* 0 if this is no excerpt */
	bool lags; /* its runtime may have compiled code that it does not list */
};

/* Code at an address from a time on. A move is another load of the same records. */
struct jit_load {
	u64 addr, time;
	u64 record, debug, unwind; /* where its records are; 0 for none */
	u32 size;
	u32 pid;
};

#define JIT_UNRESOLVED_MOVE UINT64_MAX

/* A zeroed jitdump has no loads. */
struct jitdump {
	struct span bytes;
	u64 base; /* their offset in the file, which is 0 unless they are a window */
	bool is_window;
	bool swap;
	u32 header_size, version, machine, pid;
	u32 owner; /* the pid in its first load; the header's may be from another namespace */
	bool has_owner;
	u64 flags;
	bool is_v8;
	struct jitdump_status status;
	VEC(struct jit_load) loads; /* in the order of the file */

	u64 parsed;		    /* where the whole records end, in ->bytes */
	u64 skipped, first_skipped; /* bytes that were no record, with good records after them */
	bool zero_times;
	/* Whether some line table starts at its function, and whether some start late. */
	bool lines_on_time, lines_late;

	/* What later records refer back to. */
	struct u64map load_by_index, pending_by_addr;
	VEC(struct keyed) pending_debug; /* a line table, or 0 once it is claimed, by its address */
	size_t nr_indexed;
	u64 pending_unwind, shared_unwind;
};

/*
 * Indexes @bytes, or what has been added to them since the last call. @mapped says that their
 * pages may be released. It fails only if the header is no jitdump's.
 */
int jitdump__parse(struct jitdump *dump, struct span bytes, bool mapped, struct error *err);
/*
 * Indexes a file a part at a time: @bytes are at @offset in it, and the next part starts ->parsed
 * bytes later. The caller may take the loads away after each. A move is then left for the caller to
 * resolve: its ->record is JIT_UNRESOLVED_MOVE, and its ->debug is the function's number.
 */
int jitdump__parse_window(struct jitdump *dump, struct span bytes, u64 offset);
/* Leaves only what the header said. */
void jitdump__forget_records(struct jitdump *dump);
void jitdump__exit(struct jitdump *dump);

static inline bool jitdump__is_torn(const struct jitdump *dump)
{
	return dump->parsed < dump->bytes.size;
}

struct jit_function {
	const char *name;
	struct span code; /* empty if the writer left it out */
	u64 addr;	  /* where it was first loaded */
	u64 time;	  /* and when */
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
/* These two go by the script that ran. They find nothing unless a source map has renamed it. */
size_t jitdump__generated_inlines(const struct jitdump *dump, const struct jit_load *load,
				  u32 offset, struct jit_frame *frames, size_t max);
const char *jitdump__generated_name(const struct jitdump *dump, const struct jit_load *load);

struct jit_unwind {
	struct span eh_frame, eh_frame_hdr;
	u64 eh_frame_addr, eh_frame_hdr_addr; /* where the writer took them to be */
	u64 mapped_size;
};

bool jitdump__unwind(const struct jitdump *dump, const struct jit_load *load,
		     struct jit_unwind *unwind);

/* Returns a cursor on the body of the record at @offset, which a load must have named. */
struct cursor jitdump__record(const struct jitdump *dump, u64 offset);

/* Returns the size of the record that has @prefix, or 0 unless it is of @type. */
u32 jitdump__record_size(const struct jitdump *dump, struct span prefix, u32 type);

/* Each appends a record. Of one that covers @size bytes to be skipped, that is just the prefix. */
void jitdump__encode_move(const struct jitdump *dump, const struct jit_function *function,
			  const struct jit_load *to, struct buf *out);
void jitdump__encode_status(const struct jitdump *dump, const struct jitdump_status *status,
			    struct buf *out);
void jitdump__encode_skip(const struct jitdump *dump, u32 size, struct buf *out);

/* These write a dump of our own, in our byte order. A function has its lines, if any, and then its
 * load. */
void jitdump__encode_header(u32 machine, u32 pid, u64 time, struct buf *out);
void jitdump__encode_lines(const struct jit_load *load, const jit_line_vec *lines,
			   struct span tables, struct buf *out);
void jitdump__encode_load(const struct jit_load *load, u64 index, const char *name,
			  struct span code, struct buf *out);

bool jitdump__is_32bit(const struct jitdump *dump);
/* Returns whether a mapping of @path announces a jitdump. */
bool jitdump__is_marker(const char *path);

#endif
