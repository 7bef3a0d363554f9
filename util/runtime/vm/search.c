// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/vm/search.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"
#include "host/process.h"
#include "runtime/runtime.h"
#include "runtime/walk/program.h"

/* Past this many, all files are forgotten. */
#define MAX_FILES 4096

/* A file that holds a virtual machine. */
struct inspection {
	enum runtime runtime;
	struct vm_image found;
	int status;
	struct error why;
	u64 code_shift;
};

struct vm_search {
	struct u64map by_file;
	VEC(struct inspection *) files; /* NULL for one that holds none */
	struct u64map told;		/* hashes of reasons */
};

struct vm_search *vm_search__new(void)
{
	return xcalloc(1, sizeof(struct vm_search));
}

static void vm_search__forget(struct vm_search *search)
{
	vec__for_each(inspection, &search->files)
		free(*inspection);
	vec__exit(&search->files);
	u64map__exit(&search->by_file);
}

void vm_search__delete(struct vm_search *search)
{
	if (!search)
		return;
	vm_search__forget(search);
	u64map__exit(&search->told);
	free(search);
}

void vm_search__tell(struct vm_search *search, pid_t pid, enum runtime runtime, const char *why,
		     struct diag *diag)
{
	if (search->told.nr < MAX_FILES && u64map__add(&search->told, hash_bytes(why, strlen(why))))
		diag__note(diag, "process %d is %s, and is not read from outside: %s", pid,
			   runtime__ops(runtime)->name, why);
}

static enum runtime path__vm_runtime(const char *path)
{
	__autofree char *name = xstrndup(path, str__undeleted_length(path));
	enum runtime runtime = runtime__of_file(name);

	return runtime != NO_RUNTIME && runtime__ops(runtime)->vm ? runtime : NO_RUNTIME;
}

bool path__names_vm(const char *path)
{
	return path__vm_runtime(path) != NO_RUNTIME;
}

static enum runtime image__vm_runtime(const struct image *image)
{
	for_each_runtime(runtime) {
		const struct vm_ops *ops = runtime__ops(runtime)->vm;

		if (ops && image__exports(image, ops->symbol))
			return runtime;
	}
	return NO_RUNTIME;
}

static bool image__holds_vm(const struct image *image)
{
	return image__vm_runtime(image) != NO_RUNTIME;
}

bool program__may_start_vm(const char *path)
{
	return program__may_start(path, image__holds_vm, path__names_vm);
}

/* Returns NULL if the file holds none. */
static struct inspection *file__inspect(int fd, const char *path)
{
	struct inspection *inspection = NULL;
	enum runtime runtime;
	struct image image;

	if (image__open(&image, fd, path))
		return NULL;
	runtime = image__vm_runtime(&image);
	if (runtime != NO_RUNTIME) {
		inspection = xcalloc(1, sizeof(*inspection));
		inspection->runtime = runtime;
		inspection->code_shift = image__code_shift(&image);
		inspection->status = runtime__ops(runtime)->vm->inspect(&inspection->found, &image,
									&inspection->why);
	}
	image__close(&image);
	return inspection;
}

static int vm_search__in_line(struct vm_search *search, pid_t pid, const struct maps_line *map,
			      const struct inspection **inspection)
{
	u64 key;
	int fd = maps_line__open(map, pid, &key);
	u32 *index;

	if (fd < 0)
		return fd;
	if (search->files.nr == MAX_FILES)
		vm_search__forget(search);
	index = u64map__slot(&search->by_file, key);
	if (*index == NO_ID) {
		*index = search->files.nr;
		vec__push(&search->files, file__inspect(fd, map->path));
	}
	close(fd);
	*inspection = search->files.items[*index];
	return *inspection ? 0 : -ENOENT;
}

static int inspection__make_vm(const struct inspection *inspection, pid_t pid,
			       const struct maps_line *map, struct vm **vm, struct error *err)
{
	const struct vm_ops *ops = runtime__ops(inspection->runtime)->vm;

	if (inspection->status)
		return error__set(err, inspection->status, "%s", inspection->why.text);
	*vm = xcalloc(1, ops->size);
	**vm = (struct vm){ .ops = ops,
			    .image = inspection->found,
			    .bias = map->start - map->pgoff - inspection->code_shift,
			    .pid = pid };
	return 0;
}

int vm_search__in_process(struct vm_search *search, pid_t pid, enum runtime *runtime,
			  struct vm **vm, struct error *err)
{
	__autofree char *link = xasprintf("/proc/%d/exe", pid);
	const struct inspection *inspection = NULL;
	char program[PATH_MAX] = "";
	struct buf text = { 0 };
	struct maps_line map, code = { 0 };
	int ret = -ENOENT;

	*vm = NULL;
	*runtime = NO_RUNTIME;
	if (readlink(link, program, sizeof(program) - 1) < 0)
		return -ENOENT;
	process__read(pid, "maps", &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		int found;

		if (!maps_line__parse(line, &map) || !(map.prot & PROT_EXEC) ||
		    (strcmp(map.path, program) && !path__names_vm(map.path)))
			continue;
		/* V8 maps a later part of its code a second time, near what it generates. */
		if (inspection) {
			if (map.inode == code.inode && map.pgoff < code.pgoff)
				code = map;
			continue;
		}
		found = vm_search__in_line(search, pid, &map, &inspection);
		code = map;
		if (found == -EACCES && path__names_vm(map.path)) {
			*runtime = path__vm_runtime(map.path);
			ret = error__set(err, found,
					 "%s has been replaced or may not be read; record as root",
					 map.path);
		}
	}
	if (inspection) {
		*runtime = inspection->runtime;
		ret = inspection__make_vm(inspection, pid, &code, vm, err);
	}
	buf__exit(&text);
	return ret;
}

int vm__start(struct vm *vm, struct error *err)
{
	int ret = vm->ops->start(vm, err), failure = remote__error(vm->remote);

	if (!ret || !failure || failure == -EFAULT)
		return ret;
	return failure == -ESRCH ?
		       failure :
		       error__set(err, failure, "%s", process__explain_unreadable(vm->pid));
}

int vm_search__try(struct vm_search *search, pid_t pid, enum runtime *runtime, struct error *err)
{
	struct remote *remote;
	struct vm *vm;
	int ret = vm_search__in_process(search, pid, runtime, &vm, err);

	if (ret)
		return ret;
	vm->remote = remote = remote__new();
	remote__look_at(remote, pid);
	ret = vm__start(vm, err);
	vm__delete(vm);
	remote__delete(remote);
	if (ret == -ESRCH)
		return -ENOENT;
	return ret == -EAGAIN ? 0 : ret;
}
