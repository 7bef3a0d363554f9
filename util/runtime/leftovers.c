// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/leftovers.h"

#include <fnmatch.h>

#include "base/alloc.h"

struct wanted_files wanted_files__of(const char *const *args)
{
	struct wanted_files wanted = { 0 };

	for_each_runtime(runtime) {
		const struct runtime_files *files = &runtime__ops(runtime)->files;

		if (files->are_asked_for && files->are_asked_for(args))
			wanted.all = true;
		if (files->side_file_is_asked_for && files->side_file_is_asked_for(args))
			wanted.side_files |= runtime_set__of(runtime);
	}
	return wanted;
}

static bool is_side_file(enum runtime runtime, const char *name, pid_t pid)
{
	const char *format = runtime__ops(runtime)->files.side_file;
	__autofree char *glob = format ? xasprintf(format, pid) : NULL;

	return glob && !fnmatch(glob, name, 0);
}

bool leftovers__has_file(const char *name, pid_t pid, struct wanted_files wanted)
{
	runtime_set writers = 0;

	for_each_runtime(runtime) {
		if (is_side_file(runtime, name, pid))
			writers |= runtime_set__of(runtime);
	}
	return writers && !(writers & wanted.side_files);
}

bool leftovers__has_dir(const char *path)
{
	for_each_runtime(runtime) {
		const char *glob = runtime__ops(runtime)->files.dump_dir;

		if (glob && !fnmatch(glob, path, 0))
			return true;
	}
	return false;
}
