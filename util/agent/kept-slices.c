// SPDX-License-Identifier: GPL-2.0-only
#include "agent/kept-slices.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "object/buildid-cache.h"

#define SLICE_NAME "perf.data"

void kept_slices__init(struct kept_slices *slices, const char *state_dir, u64 length)
{
	*slices =
		(struct kept_slices){ .dir = xasprintf("%s/slices", state_dir), .length = length };
	slices->output = xasprintf("%s/" SLICE_NAME, slices->dir);
	slices->cache = xasprintf("%s/" FOLDER_CACHE_NAME, slices->dir);
	/* If this fails, so does the first slice, which says why. */
	file__make_dirs(slices->cache, 0700);
}

void kept_slices__exit(struct kept_slices *slices)
{
	free(slices->dir);
	free(slices->output);
	free(slices->cache);
}

/* One that a killed agent has left unfinished becomes ".old". */
static bool name__is_of_slice(const char *name)
{
	const char *stamp = str__after(name, SLICE_NAME ".");

	return stamp && (str__is_digits(stamp) || !strcmp(stamp, "old"));
}

/* A slice touches its programs a little before it is complete, so those stay for longer. */
static void kept_slices__sweep_cache(struct kept_slices *slices)
{
	struct buildid_cache cache;

	if (clock__now_ns() - slices->cache_swept_at < slices->length)
		return;
	slices->cache_swept_at = clock__now_ns();
	buildid_cache__init(&cache, slices->cache);
	buildid_cache__expire(&cache, clock__wall_ns() - min(2 * slices->length, clock__wall_ns()));
	buildid_cache__exit(&cache);
}

void kept_slices__expire(struct kept_slices *slices)
{
	DIR *stream = slices->dir ? opendir(slices->dir) : NULL;
	const struct dirent *entry;
	u64 now = clock__wall_ns();

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		struct stat st;

		if (name__is_of_slice(entry->d_name) &&
		    !fstatat(dirfd(stream), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) &&
		    timespec__ns(&st.st_mtim) + slices->length < now)
			unlinkat(dirfd(stream), entry->d_name, 0);
	}
	closedir(stream);
	kept_slices__sweep_cache(slices);
}
