// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/walk/search.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/str.h"
#include "host/maps-line.h"
#include "host/process.h"
#include "runtime/runtime.h"
#include "runtime/walk/program.h"

/* Past this many, all files are forgotten. */
#define MAX_FILES 4096

/* A file that holds an interpreter. */
struct inspection {
	struct found_interpreter found;
	int status;
	struct error why;
	u64 code_shift;
};

struct interpreter_search {
	pthread_mutex_t lock;
	struct u64map by_file;
	VEC(struct inspection *) files; /* NULL for one that holds none */
};

struct interpreter_search *interpreter_search__new(void)
{
	struct interpreter_search *search = xcalloc(1, sizeof(*search));

	pthread_mutex_init(&search->lock, NULL);
	return search;
}

static void inspection__delete(struct inspection *inspection)
{
	if (inspection)
		interpreter__exit(&inspection->found.interpreter);
	free(inspection);
}

static void interpreter_search__forget(struct interpreter_search *search)
{
	vec__for_each(inspection, &search->files)
		inspection__delete(*inspection);
	vec__exit(&search->files);
	u64map__exit(&search->by_file);
}

void interpreter_search__delete(struct interpreter_search *search)
{
	if (search)
		interpreter_search__forget(search);
	free(search);
}

runtime_set interpreter_search__runtimes(struct interpreter_search *search)
{
	runtime_set runtimes = 0;

	pthread_mutex_lock(&search->lock);
	vec__for_each(inspection, &search->files) {
		if (*inspection && !(*inspection)->status)
			runtimes |= runtime_set__of((*inspection)->found.runtime);
	}
	pthread_mutex_unlock(&search->lock);
	return runtimes;
}

bool path__names_interpreter(const char *path)
{
	__autofree char *name = xstrndup(path, str__undeleted_length(path));
	enum runtime runtime = runtime__of_file(name);

	return runtime != NO_RUNTIME && runtime__ops(runtime)->interpreter;
}

static enum runtime image__runtime(const struct image *image)
{
	for_each_runtime(runtime) {
		const struct interpreter_ops *ops = runtime__ops(runtime)->interpreter;

		if (ops && image__exports(image, ops->symbol))
			return runtime;
	}
	return NO_RUNTIME;
}

static struct inspection *image__inspect(const struct image *image, enum runtime runtime)
{
	struct inspection *inspection = xcalloc(1, sizeof(*inspection));
	struct interpreter *interpreter = &inspection->found.interpreter;

	inspection->found.runtime = runtime;
	interpreter->ops = runtime__ops(runtime)->interpreter;
	inspection->status = interpreter->ops->inspect(interpreter, image, &inspection->why);
	inspection->code_shift = image__code_shift(image);
	return inspection;
}

/* Returns NULL if the file holds no interpreter. It closes @fd. */
static struct inspection *file__inspect(int fd, const char *path)
{
	struct inspection *inspection = NULL;
	struct image image;

	if (!image__open(&image, fd, path)) {
		enum runtime runtime = image__runtime(&image);

		if (runtime != NO_RUNTIME)
			inspection = image__inspect(&image, runtime);
		image__close(&image);
	}
	close(fd);
	return inspection;
}

static bool image__holds_interpreter(const struct image *image)
{
	return image__runtime(image) != NO_RUNTIME;
}

bool program__may_start_interpreter(const char *path)
{
	return program__may_start(path, image__holds_interpreter, path__names_interpreter);
}

/* @file is a mapping of the code, from @offset on. The caller holds the lock. */
static int inspection__copy(const struct inspection *inspection, const struct mapped_file *file,
			    u64 offset, struct found_interpreter *found, struct error *err)
{
	if (!inspection)
		return -ENOENT;
	found->runtime = inspection->found.runtime;
	interpreter__copy(&found->interpreter, &inspection->found.interpreter);
	found->interpreter.bias = file->start - offset - inspection->code_shift;
	return inspection->status ?
		       error__set(err, inspection->status, "%s", inspection->why.text) :
		       0;
}

/* No lock is held while a file is read, since its owner can make that take any time. */
static int interpreter_search__in_file(struct interpreter_search *search,
				       const struct mapped_file *file, u64 offset,
				       struct found_interpreter *found, struct error *err)
{
	struct inspection *inspection;
	u32 index;
	u64 key;
	int fd = mapped_file__open_in_root(file, &key), ret;

	if (fd < 0)
		return fd;
	pthread_mutex_lock(&search->lock);
	index = u64map__get(&search->by_file, key);
	if (index == NO_ID) {
		pthread_mutex_unlock(&search->lock);
		inspection = file__inspect(fd, file->path);
		pthread_mutex_lock(&search->lock);
		if (search->files.nr == MAX_FILES)
			interpreter_search__forget(search);
		index = *u64map__slot(&search->by_file, key) = search->files.nr;
		vec__push(&search->files, inspection);
	} else {
		close(fd);
	}
	ret = inspection__copy(search->files.items[index], file, offset, found, err);
	pthread_mutex_unlock(&search->lock);
	return ret;
}

bool interpreter_search__in_mapping(struct interpreter_search *search,
				    const struct mapped_file *file)
{
	struct found_interpreter found = { .runtime = NO_RUNTIME };

	interpreter_search__in_file(search, file, 0, &found, NULL);
	interpreter__exit(&found.interpreter);
	return found.runtime != NO_RUNTIME;
}

static int interpreter_search__in_line(struct interpreter_search *search, pid_t pid,
				       const struct maps_line *map, struct found_interpreter *found,
				       struct error *err)
{
	__autofree char *path = xstrndup(map->path, str__undeleted_length(map->path));
	const struct mapped_file file = { .pid = pid,
					  .start = map->start,
					  .size = map->size,
					  .device = makedev(map->major, map->minor),
					  .inode = map->inode,
					  .path = path };
	int ret = interpreter_search__in_file(search, &file, map->pgoff, found, err);

	if (ret != -EACCES || found->runtime != NO_RUNTIME)
		return ret;
	if (!path__names_interpreter(path))
		return -ENOENT;
	found->runtime = runtime__of_file(path);
	return error__set(err, ret, "%s has been replaced or may not be read; record as root",
			  path);
}

/* Of a process that may not be looked into, only the name can tell. */
static int process__refuse_by_name(pid_t pid, struct found_interpreter *found, struct error *err)
{
	struct buf name = { 0 };

	process__read(pid, "comm", &name);
	*strchrnul(name.data, '\n') = '\0';
	if (path__names_interpreter(name.data))
		found->runtime = runtime__of_file(name.data);
	buf__exit(&name);
	if (found->runtime == NO_RUNTIME)
		return -ENOENT;
	return error__set(err, -EACCES, "%s", process__explain_unreadable(pid));
}

int interpreter_search__in_process(struct interpreter_search *search, pid_t pid,
				   struct found_interpreter *found, struct error *err)
{
	__autofree char *link = xasprintf("/proc/%d/exe", pid);
	char program[PATH_MAX] = "";
	struct buf text = { 0 };
	struct maps_line map;
	bool has_musl = false;
	int ret = -ENOENT;

	*found = (struct found_interpreter){ .runtime = NO_RUNTIME };
	if (readlink(link, program, sizeof(program) - 1) < 0)
		return errno == EACCES ? process__refuse_by_name(pid, found, err) : -ENOENT;
	process__read(pid, "maps", &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!maps_line__parse(line, &map) || !(map.prot & PROT_EXEC))
			continue;
		has_musl |= str__starts(str__basename(map.path), "ld-musl-");
		if (ret == -ENOENT &&
		    (!strcmp(map.path, program) || path__names_interpreter(map.path)))
			ret = interpreter_search__in_line(search, pid, &map, found, err);
	}
	found->interpreter.has_musl = has_musl;
	buf__exit(&text);
	return ret;
}
