/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A dso is any body of code: an ELF file, a jitdump, a perf map, the kernel, a BPF program. It
 * answers four questions about an offset: the symbol, the source lines, the unwinding rules and
 * the bytes. For an ELF file an offset is a file offset; each other kind says what it means.
 *
 * Nothing is opened before the first question. Every dso__*() function is safe across threads:
 * it holds the dso's lock around the backend. Strings and bytes in results live as long as the
 * dso, and are untrusted.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_H
#define LIVEPERF_OBJECT_DSO_DSO_H

#include <pthread.h>

#include "base/arena.h"
#include "format/build-id.h"
#include "object/dso/dso-cache.h"

struct dso;
struct locator;

enum dso_kind {
	DSO_FILE, /* a user-space ELF file, or the vdso */
	DSO_ANON, /* memory with no file and no symbols */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_JITDUMP,
	DSO_PERF_MAP,
	DSO_BPF,
};

/* Why a dso has no names, once it has been asked for some. */
enum dso_status {
	DSO_OK,
	DSO_MISSING,
	DSO_MISMATCH,	/* the file there now is another build */
	DSO_UNREADABLE, /* no permission, or damaged */
	DSO_STRIPPED,	/* found, but without a full symbol table */
};

/* What the recording says about a file. Zero stands for unknown. */
struct dso_id {
	const char *path;
	struct build_id build_id;
	u32 major, minor;
	u64 inode, generation;
	const char *root; /* where the process's root directory is, or NULL for ours */
	u64 mapped_at;	  /* by the wall clock, in nanoseconds */
};

struct symbol {
	u64 start, end;	  /* offsets; start identifies the symbol within its dso */
	const char *name; /* as stored: not demangled */
};

struct source_line {
	const char *function; /* the linkage name if there is one; may be NULL */
	const char *file;     /* may be NULL */
	u32 line;
};

#define MAX_INLINE_DEPTH 128

/* The unwinding tables that may cover an offset, in the addresses that they use. */
struct dso_cfi {
	struct span eh_frame, eh_frame_hdr, debug_frame; /* any may be empty */
	u64 eh_frame_addr, eh_frame_hdr_addr;
	u64 pc; /* the offset that was asked about, as such an address */
	bool is_64bit, swap;
};

/* A backend. Any function may be NULL. */
struct dso_ops {
	/* Called once, before any of the others; sets ->status. */
	void (*load)(struct dso *dso);
	bool (*find_symbol)(struct dso *dso, u64 offset, struct symbol *symbol);
	size_t (*find_lines)(struct dso *dso, u64 offset, struct source_line *lines, size_t max);
	bool (*find_cfi)(struct dso *dso, u64 offset, struct dso_cfi *cfi);
	/* Returns the number of bytes, short at the end of the data, or a negative errno. */
	ssize_t (*read)(struct dso *dso, u64 offset, void *data, size_t size);
	/* The address that a disassembler would show for @offset; the same if NULL. */
	u64 (*address)(struct dso *dso, u64 offset);
	u16 (*machine)(struct dso *dso);
	bool (*find_referent)(struct dso *dso, u64 *address, struct symbol *symbol);
	/* Frees ->priv; called whether or not it was loaded. */
	void (*release)(struct dso *dso);
};

struct dso {
	enum dso_kind kind;
	struct dso_id id;
	const char *name;	/* as script shows it; the path unless changed */
	const char *short_name; /* as report shows it */
	enum dso_status status;
	const struct dso_ops *ops;
	void *priv;
	struct locator *locator;
	struct arena arena; /* for the backend, under the lock */
	struct dso_cache cache;
	pthread_mutex_t lock;
	bool loaded;
};

/* Copies @id. */
struct dso *dso__new(enum dso_kind kind, const struct dso_id *id, const struct dso_ops *ops,
		     struct locator *locator);
void dso__delete(struct dso *dso);

/* Does now what the first question would do. */
enum dso_status dso__load(struct dso *dso);

bool dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol);

/*
 * Fills @lines innermost first and returns how many. All but the last are inlined functions; each
 * entry's file and line say where that function was executing.
 */
size_t dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines, size_t max);
bool dso__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi);

/*
 * Both return the number of bytes, short where the data ends, or a negative errno: -EOVERFLOW for
 * a range that wraps around. A write changes what later reads see, and never the file.
 */
ssize_t dso__read(struct dso *dso, u64 offset, void *data, size_t size);
ssize_t dso__write(struct dso *dso, u64 offset, const void *data, size_t size);

u64 dso__address(struct dso *dso, u64 offset);
/*
 * In a file: the symbol at what a disassembler shows as *@address, in such addresses too. For a
 * slot of the GOT it is what the slot points to, and *@address becomes that; 0 if it is imported.
 */
bool dso__find_referent(struct dso *dso, u64 *address, struct symbol *symbol);
/* The EM_* of its code; 0 where that goes by the kernel's. */
u16 dso__machine(struct dso *dso);

#endif
