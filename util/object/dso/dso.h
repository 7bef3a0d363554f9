/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A dso is any body of code: an ELF file, a jitdump, a perf map, the kernel, a BPF program. It
 * answers four questions about an offset: the symbol, the source lines, the unwinding rules and
 * the bytes. For an ELF file an offset is a file offset; each other backend says what it means.
 *
 * Callers cannot tell which backend they have. They ask a question, which has a default answer
 * where the backend lacks the function, or they read one of the traits that it declares.
 *
 * Nothing is opened before the first question. Every dso__*() function is safe across threads:
 * it holds the dso's lock around the backend. Strings and bytes in results live as long as the
 * dso, and are untrusted.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_H
#define LIVEPERF_OBJECT_DSO_DSO_H

#include <pthread.h>

#include "base/strpool.h"
#include "format/build-id.h"
#include "object/dso/dso-cache.h"

struct dso;
struct locator;

/* What made a dso's code. It decides how names are read and how views colour them. */
enum lang {
	LANG_UNKNOWN,
	LANG_KERNEL,
	LANG_BPF,
	LANG_NATIVE,
	LANG_JIT,
};

/* Why a dso lacks names, once it has been asked for some. Its debug file may yet have them. */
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
	const char *root;   /* where the process's root directory is, or NULL for ours */
	u64 mapped_at;	    /* by the wall clock, in nanoseconds */
	bool named_by_user; /* and not by a recorded process, so any link in the path is followed */
	/* A process that is running here and has it mapped, and where. */
	s32 mapper;
	u64 mapping_start, mapping_end;
	/* A descriptor of ours with the file or a stand-in, as long as it has that inode. */
	int held_fd;
	u64 held_inode;
	const char *member; /* of the bundle, where its id or path does not say which */
};

struct symbol {
	u64 start, end;	  /* offsets; start identifies the symbol within its dso */
	const char *name; /* as stored: not demangled */
	bool is_made_up;  /* the function has none, and is called after its file and its address */
	bool is_label;	  /* it has no size, so its end is a guess */
	bool has_aliases; /* others start at the same offset */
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

enum go_role {
	GO_ROLE_PLAIN,
	GO_ROLE_ENTRY,	  /* nothing called it */
	GO_ROLE_SWITCH,	  /* it may have moved to another stack, or by an unknown amount */
	GO_ROLE_CALLBACK, /* C called it, and it goes on with the stack of a goroutine */
	GO_ROLE_INJECTED, /* a signal's handler made it look as if it had been called */
};

/* What Go has in place of CFI. */
struct go_frame {
	u32 size; /* how far the stack pointer is below where it was on entry */
	enum go_role role;
};

/* A file that a dso is read from, with its name in a bundle. Both live as long as the dso. */
struct dso_file {
	const char *member;
	struct span bytes;
};

#define DSO_MAX_FILES 3

/* What is true of every dso of a backend. */
struct dso_traits {
	/*
	 * Processes map it from a file. Its offsets are file offsets, which are the same in every
	 * process, and nothing can be said about its code if the file is not found.
	 */
	bool mapped_from_file;
	/* Its code runs in the kernel. */
	bool in_kernel;
	/* The kernel loads and unloads it while running, so its addresses may be reused. */
	bool unloadable;
	/* Its names come from a kernel's kallsyms, where that can be had. */
	bool named_by_kallsyms;
	/* One symbol may lie inside another, so the last answer says nothing about the next. */
	bool symbols_nest;
	/* It says when each function came to be, which matters even if no sample is in it. */
	bool dates_code;
	/* It is memory that cannot be run, so an address in it is no frame. */
	bool is_data;
	/* Nothing announces its file, which may well never have existed. */
	bool is_presumed;
};

/* A backend. Any function may be NULL; the dso__*() function of its name has the contract. */
struct dso_ops {
	struct dso_traits traits;

	/* These two are called without the lock, and perhaps before load(). */
	enum lang (*lang)(const struct dso *dso);
	bool (*find_build_id)(struct dso *dso, struct build_id *id);

	/* Called once, before any of the others; sets ->status. */
	void (*load)(struct dso *dso);
	/*
	 * Returns the loaded dso of an ELF file inside this one that has @offset, or NULL. It is
	 * asked in this one's place and under its lock, with the same offsets.
	 */
	struct dso *(*find_packed)(struct dso *dso, u64 offset);
	bool (*find_symbol)(struct dso *dso, u64 offset, struct symbol *symbol);
	size_t (*find_lines)(struct dso *dso, u64 offset, struct source_line *lines, size_t max);
	/* Does ahead what makes the first line slow to find. It may let go of the lock meanwhile.
	 */
	void (*prepare_lines)(struct dso *dso);
	bool (*find_cfi)(struct dso *dso, u64 offset, struct dso_cfi *cfi);
	bool (*find_go_frame)(struct dso *dso, u64 offset, struct go_frame *frame);
	/* Returns the number of bytes, short at the end of the data, or a negative errno. */
	ssize_t (*read)(struct dso *dso, u64 offset, void *data, size_t size);
	/* The address that a disassembler would show for @offset; the same if NULL. */
	u64 (*address)(struct dso *dso, u64 offset);
	u16 (*machine)(struct dso *dso);
	bool (*find_referent)(struct dso *dso, u64 from, u64 *address, struct symbol *symbol);
	bool (*is_doubtful)(struct dso *dso, u64 offset);
	bool (*omits_inlines)(struct dso *dso);
	const char *(*find_source_text)(struct dso *dso, u64 offset);
	const char *(*explain_no_code)(struct dso *dso, u64 offset);
	const char *(*image_path)(struct dso *dso);
	size_t (*files)(struct dso *dso, struct dso_file files[DSO_MAX_FILES]);
	size_t (*files_at)(struct dso *dso, u64 offset, struct dso_file files[DSO_MAX_FILES]);
	/* Without what the dso's own arena holds. It is called only once the dso is loaded. */
	size_t (*weight)(struct dso *dso);

	/*
	 * A backend whose dsos may go into a dso_pool has both of these. The first returns whether
	 * a loaded dso points into nothing that its session owns. The second returns whether it
	 * would still answer as @fresh would, which has the same id.
	 */
	bool (*outlasts_recording)(struct dso *dso);
	bool (*can_stand_for)(struct dso *dso, const struct dso *fresh);

	/* Frees ->priv; called whether or not it was loaded. */
	void (*release)(struct dso *dso);
};

struct dso {
	struct dso_id id;
	const char *name;	/* as script shows it; the path unless changed */
	const char *short_name; /* as report shows it */
	enum dso_status status;
	const struct dso_ops *ops;
	void *priv;
	struct locator *locator;
	struct dso *parent; /* which must outlive its last use; or NULL */
	struct arena arena; /* for the backend, under the lock */
	struct strpool names;
	struct dso_cache cache;
	pthread_mutex_t lock;
	bool loaded;
};

/* All copy @id. An anonymous dso stands for memory that has no file and no symbols. */
struct dso *dso__new(const struct dso_id *id, const struct dso_ops *ops, struct locator *locator);
struct dso *dso__new_anonymous(const struct dso_id *id, struct locator *locator);
struct dso *dso__new_data(const struct dso_id *id, struct locator *locator);
void dso__delete(struct dso *dso);

static inline const struct dso_traits *dso__traits(const struct dso *dso)
{
	return &dso->ops->traits;
}

/* Returns whether there is anywhere that names could come from. It opens nothing. */
static inline bool dso__can_name(const struct dso *dso)
{
	return dso->ops->find_symbol;
}

/* Returns whether a build-id identifies this code, known or not. It opens nothing. */
static inline bool dso__can_have_build_id(const struct dso *dso)
{
	return dso->ops->find_build_id;
}

/* Returns whether it is read from files of its own, which an archive then needs. */
static inline bool dso__needs_files(const struct dso *dso)
{
	return dso->ops->files;
}

enum lang dso__lang(const struct dso *dso);

/* Returns whether it is a program or library, and so neither generated code nor the kernel's. */
static inline bool dso__is_native_file(const struct dso *dso)
{
	return dso__traits(dso)->mapped_from_file && dso__lang(dso) != LANG_JIT;
}

/* Opens and reads now what the first question would, and returns the outcome. */
enum dso_status dso__load(struct dso *dso);
/* Does now what the first question about a name at @offset, and with @lines about a line, would
 * wait for. */
void dso__prepare(struct dso *dso, u64 offset, bool lines);

bool dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol);

/*
 * Fills @lines innermost first and returns how many. All but the last are inlined functions; each
 * entry's file and line say where that function was executing. Past @max, the outer inlined ones
 * are left out.
 */
size_t dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines, size_t max);
bool dso__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi);
bool dso__find_go_frame(struct dso *dso, u64 offset, struct go_frame *frame);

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
 * @from is the offset of the code that refers to it.
 */
bool dso__find_referent(struct dso *dso, u64 from, u64 *address, struct symbol *symbol);
/* Returns the EM_* number of its code, or 0 if it has that of the recorded kernel. */
u16 dso__machine(struct dso *dso);

/* Returns whether different names claim @offset, so that dso__find_symbol() may be wrong. */
bool dso__is_doubtful(struct dso *dso, u64 offset);
/* Returns whether its line tables are known to say nothing about inlined functions. */
bool dso__omits_inlines(struct dso *dso);
/* Returns the text of the source line at @offset if the dso itself holds it, or else NULL. */
const char *dso__find_source_text(struct dso *dso, u64 offset);
/* Tells the user why there is no code at @offset, and what to do about it. @dso may be NULL. */
const char *dso__explain_no_code(struct dso *dso, u64 offset);
/* Returns the path of the file that the kernel loaded this code from, or NULL if it has none. */
const char *dso__image_path(struct dso *dso);
/* Finds the build-id of what is there now, provided that it is what was recorded. */
bool dso__find_build_id(struct dso *dso, struct build_id *id);
/* Fills @files with those of its files that were found, and returns how many. */
size_t dso__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES]);
/* The same for the further files that describe just some offsets, such as a .dwo file. */
size_t dso__files_at(struct dso *dso, u64 offset, struct dso_file files[DSO_MAX_FILES]);

/* Returns whether a file that it has been loaded from has changed since. */
bool dso__is_outdated(struct dso *dso);
/* Returns roughly how many bytes of memory it holds. It opens nothing. */
size_t dso__weight(struct dso *dso);

/* For backends: a copy of @name that lives as long as the dso. Asking again costs no memory. */
const char *dso__intern(struct dso *dso, const char *name, size_t len);
/* For backends that the locator finds a file for: their explain_no_code(). */
const char *dso__explain_missing_file(struct dso *dso, u64 offset);

#endif
