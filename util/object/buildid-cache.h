/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The build-id cache, which we share with perf:
 *
 *	<dir>/<path of the file>/<build-id>/{elf,debug,vdso,kallsyms}
 *	<dir>/.build-id/<two digits>/<the other digits> -> ../../<path of the file>/<build-id>
 *
 * Paths are untrusted: nothing is written outside the directory, or through a symbolic link in
 * it. Functions return 0 or a negative errno. One thread at a time may use a struct buildid_cache;
 * processes may share the directory.
 */
#ifndef LIVEPERF_OBJECT_BUILDID_CACHE_H
#define LIVEPERF_OBJECT_BUILDID_CACHE_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "format/build-id.h"

#define KALLSYMS_NAME "[kernel.kallsyms]"

/* A folder of recordings may have a cache of its own, under this name. */
#define FOLDER_CACHE_NAME "build-id-cache"

/* How much one command may copy, unless $LIVEPERF_CACHE_LIMIT gives another size. */
#define BUILDID_CACHE_LIMIT (UINT64_C(512) << 20)

struct buildid_cache {
	char *dir;  /* NULL when there is none; adding is then -ENOENT */
	u64 budget; /* the bytes that may still be copied; past it, adding is -EFBIG */
};

struct buildid_cache_entry {
	struct build_id id;
	const char *path;
};

typedef VEC(struct buildid_cache_entry) buildid_cache_entries;

/*
 * Returns $PERF_BUILDID_DIR or ~/.debug, for the caller to free. Returns NULL if there is no home
 * directory, or if the cache is set to /dev/null.
 */
char *buildid_cache__default_dir(void);
/* Returns the cache of the folder that has the recording @path, to be freed; or NULL. */
char *buildid_cache__dir_beside(const char *path);
/* Returns the path of a build's @kind ("elf", "debug", "vdso"), for the caller to free. */
char *buildid_cache__path(const char *dir, const struct build_id *id, const char *kind);

/* Uses the cache in @dir, or the default one for NULL. Nothing is created until it is needed. */
void buildid_cache__init(struct buildid_cache *cache, const char *dir);
void buildid_cache__exit(struct buildid_cache *cache);

/*
 * The build-id of the file that a process with the root directory @root (NULL for ours) knows as
 * @path; VDSO_NAME is our vdso and KALLSYMS_NAME the running kernel. -ENOEXEC if it is no ELF
 * file, -ENODATA if it has no id.
 */
int build_id__read(const char *root, const char *path, struct build_id *id);
int build_id__read_fd(int fd, struct build_id *id);

/*
 * Adds such a file, the vdso or the kernel's symbols, and does nothing if @id is there already.
 * -ESTALE if the file is no longer the build @id.
 */
int buildid_cache__add(struct buildid_cache *cache, const char *root, const char *path,
		       const struct build_id *id, struct error *err);
/* The same for the file at @fd, which is listed under @path. */
int buildid_cache__add_fd(struct buildid_cache *cache, int fd, const char *path,
			  const struct build_id *id, struct error *err);
bool buildid_cache__has_file(const struct buildid_cache *cache, const struct build_id *id);
/* Puts @data beside the entry of @path, as its separate debug file. */
int buildid_cache__add_debug(struct buildid_cache *cache, const char *path,
			     const struct build_id *id, struct span data, struct error *err);

int buildid_cache__remove(struct buildid_cache *cache, const struct build_id *id);
/* The second removes what has been neither added nor touched since @time, in nanoseconds. */
void buildid_cache__touch(struct buildid_cache *cache, const struct build_id *id);
void buildid_cache__expire(struct buildid_cache *cache, u64 time);
/* Appends every entry, ordered by path. The paths are in @arena. */
void buildid_cache__list(const struct buildid_cache *cache, struct arena *arena,
			 buildid_cache_entries *entries);

#endif
