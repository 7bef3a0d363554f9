/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one place that turns a name from a recording into bytes: from the files kept in the
 * recording, the path itself (under symfs or a container's root), the build-id cache, or
 * debuginfod. The settings are fixed before the first use; then it is safe across threads.
 */
#ifndef LIVEPERF_OBJECT_LOCATOR_H
#define LIVEPERF_OBJECT_LOCATOR_H

#include "base/file-copy.h"
#include "base/progress.h"
#include "format/bundle.h"
#include "object/debuginfod.h"
#include "object/dso/dso.h"

#define DEBUG_DIR "/usr/lib/debug"

struct elf_file;

struct locator {
	bool no_source_maps;	     /* names and lines are those of the scripts that ran */
	const char *symfs;	     /* NULL for none */
	const char *buildid_dir;     /* NULL to leave the cache alone */
	const char *debuginfod;	     /* server URLs; NULL unless the user asked */
	const struct bundle *bundle; /* may be NULL */
	bool foreign; /* recorded on another machine or kernel: our own vdso is not its vdso */
	bool live;    /* the recorded processes are running, and may change their files */
	/* Each has a library do a job in place of our faster code, to compare the two. */
	bool inflate_by_libelf, lines_by_libdw, write_by_libelf;
	struct diag *diag;
	struct progress *progress;
	struct debuginfod downloads;
};

/* A file that was found. It keeps no descriptor, unless it has a ->copy. */
struct located {
	struct span bytes;
	/* For an ELF file that a live locator found: ->bytes are there only as they are fetched. */
	struct file_copy *copy;
	char *path; /* where it was found; NULL when it came from the recording */
	s64 mtime;  /* in seconds; 0 when unknown */
	uid_t owner;
	struct file_stamp stamp; /* zero unless it came from a path */
	bool written_since;	 /* it was mapped */
	bool is_sparse;		 /* it may have holes */
	struct file_map map;	 /* what to unmap, if anything */
	struct buf inflated;	 /* holds the bytes of a compressed ELF file */
};

/* Takes the choice of libraries from $LIVEPERF_BY_LIBRARY, a list of inflate, lines and write. */
void locator__init(struct locator *locator, struct diag *diag);
void locator__exit(struct locator *locator);

/*
 * A file with no build-id to check, such as a jitdump or perf map: the bundle's @member if there
 * is one (it may be NULL), else @id's path. Returns 0 or a negative errno, which is -EMLINK if
 * another user's link leads to the file.
 */
int locator__open_plain(struct locator *locator, const char *member, const struct dso_id *id,
			struct located *file);

/* Opens just the member, and returns false if there is none. */
bool locator__open_member(struct locator *locator, const char *member, struct located *file);

/* Opens a file in the same way, but prefers one that has grown since to its copy in the bundle. */
int locator__open_growing(struct locator *locator, const char *member, const struct dso_id *id,
			  struct located *file);

/* Opens the very build of the ELF file that @id describes, or returns the reason why it cannot. */
enum dso_status locator__open_elf(struct locator *locator, const struct dso_id *id,
				  struct located *file);

/* Opens the file that @id describes in whatever format, for the ELF files that may be inside it. */
bool locator__open_pack(struct locator *locator, const struct dso_id *id, struct located *file);

/* Opens the separate debug file of @elf, which is the file that @id describes. */
bool locator__open_debug(struct locator *locator, const struct dso_id *id,
			 const struct elf_file *elf, struct located *file);
/* Opens the file that dwz moved part of @elf's DWARF to. @elf_path may be NULL. */
bool locator__open_dwz(struct locator *locator, const struct dso_id *id, const struct elf_file *elf,
		       const char *elf_path, struct located *file);

/* Opens the build-id cache's copy of a kernel's symbols. Returns 0 or a negative errno. */
int locator__open_kallsyms(struct locator *locator, const struct build_id *id,
			   struct located *file);

/*
 * These return the name in a bundle of a binary, and of a debug or dwz file with @build_id. The
 * caller frees it.
 */
char *locator__elf_member(const struct dso_id *id);
char *locator__debug_member(const struct dso_id *id, const struct build_id *build_id);

/* Opens a file at a path that the user chose, to which no root or symfs applies. */
int located__open_own(const char *path, struct located *file);
void located__close(struct located *file);

/* As elf_file__init(). @file must outlive @elf. */
int located__parse_elf(const struct located *file, struct elf_file *elf);

/* Both are true of what came from no path. The second also wants it to be unchanged. */
bool located__is_unchanged(const struct located *file);
bool located__is_at(const struct located *file, const char *root, const char *path);
/* Returns roughly how many bytes of memory it holds. */
size_t located__weight(const struct located *file);

#endif
