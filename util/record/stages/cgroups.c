// SPDX-License-Identifier: GPL-2.0-only
/* record --all-cgroups: names those that are there already. The kernel announces later ones. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/stages/table.h"

#define MAX_CGROUP_PATH 4096

/* Takes @fd over. A cgroup's id is the inode number of its directory. */
static void emit_cgroups(struct stage *stage, int fd, struct buf *path)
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
		start = record__begin(&out, PERF_RECORD_CGROUP, 0);
		buf__u64(&out, st.st_ino);
		buf__puts(&out, len ? buf__str(path) : "/");
		buf__putc(&out, '\0');
		record__end(&out, start, evlist__first_evsel(stage->ctx->events), NULL);
		stage__emit(stage, buf__span(&out));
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
			emit_cgroups(stage, fd, path);
		path->len = len;
	}
	closedir(dir);
}

static void cgroups_stage__describe(struct stage *stage)
{
	int fd = host__open_cgroup(stage->ctx->host, "");
	struct buf path = { 0 };

	if (fd >= 0)
		emit_cgroups(stage, fd, &path);
	else
		diag__warn(
			stage->ctx->diag,
			"no cgroups are mounted at %s/fs/cgroup, so only new ones get names; mount them there",
			stage->ctx->host->sysfs);
	buf__exit(&path);
}

static bool cgroups_stage__is_wanted(const struct record_options *options)
{
	return options->all_cgroups && options->synthesis & SYNTHESIZE_CGROUPS;
}

const struct stage_ops cgroups_stage = {
	.name = "cgroups",
	.is_wanted = cgroups_stage__is_wanted,
	.describe = cgroups_stage__describe,
};
