// SPDX-License-Identifier: GPL-2.0-only
/* record --all-cgroups: names those that are there already. The kernel announces later ones. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/hooks.h"
#include "record/synthesize.h"

#define MAX_CGROUP_PATH 4096

/* Takes @fd over. A cgroup's id is the inode number of its directory. */
static void emit_cgroups(struct recorder *rec, int fd, struct buf *path)
{
	DIR *dir = fdopendir(fd);
	size_t start, len = path->len;
	const struct dirent *entry;
	struct buf out = { 0 };
	struct stat st;

	if (!dir) {
		close(fd);
		return;
	}
	if (!fstat(fd, &st)) {
		start = synthesize__open(&out, PERF_RECORD_CGROUP, 0);
		buf__u64(&out, st.st_ino);
		buf__puts(&out, len ? buf__str(path) : "/");
		buf__putc(&out, '\0');
		synthesize__close_at(&out, start, &rec->events, 0);
		recorder__emit(rec, buf__span(&out));
		buf__exit(&out);
	}
	while ((entry = readdir(dir))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		buf__printf(path, "/%s", entry->d_name);
		fd = path->len < MAX_CGROUP_PATH ?
			     openat(dirfd(dir), entry->d_name,
				    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) :
			     -1;
		if (fd >= 0)
			emit_cgroups(rec, fd, path);
		path->len = len;
	}
	closedir(dir);
}

static int cgroups_hook__begin(struct record_hook *hook __maybe_unused, struct recorder *rec,
			       struct error *err __maybe_unused)
{
	int fd = host__open_cgroup(rec->host, "");
	struct buf path = { 0 };

	if (fd >= 0)
		emit_cgroups(rec, fd, &path);
	else
		diag__warn(
			rec->diag,
			"no cgroups are mounted at %s/fs/cgroup, so only new ones get names; mount them there",
			rec->host->sysfs);
	buf__exit(&path);
	return 0;
}

static void cgroups_hook__destroy(struct record_hook *hook)
{
	free(hook);
}

struct record_hook *cgroups_hook__new(void)
{
	return xmemdup(&(struct record_hook){ .begin = cgroups_hook__begin,
					      .destroy = cgroups_hook__destroy },
		       sizeof(struct record_hook));
}
