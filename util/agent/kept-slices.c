// SPDX-License-Identifier: GPL-2.0-only
#include "agent/kept-slices.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

/* One that a killed agent has left unfinished becomes ".old". */
static bool name__is_of_slice(const char *name)
{
	const char *stamp = str__after(name, KEPT_SLICE_NAME ".");

	return stamp && (str__is_digits(stamp) || !strcmp(stamp, "old"));
}

void kept_slices__expire(const char *dir, u64 keep)
{
	DIR *stream = opendir(dir);
	const struct dirent *entry;
	u64 now = clock__wall_ns();

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		struct stat st;

		if (name__is_of_slice(entry->d_name) &&
		    !fstatat(dirfd(stream), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) &&
		    timespec__ns(&st.st_mtim) + keep < now)
			unlinkat(dirfd(stream), entry->d_name, 0);
	}
	closedir(stream);
}
