// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recorder's side of format/jit-marker.h: it writes a jitdump's marker in the place of each
 * stand-in for one.
 *
 * A real marker proves that the process could open the file. A stand-in is only a name that the
 * process chose, and we would copy that file, and perhaps remove it, with our own privileges. So
 * it counts only for a file that is plainly the dump of that very process.
 */
#include <time.h>
#include <unistd.h>

#include "base/rooted.h"
#include "base/str.h"
#include "format/jit-marker.h"
#include "format/jitdump.h"
#include "format/sideband.h"
#include "host/process.h"
#include "record/stages/table.h"

struct stand_ins_stage {
	struct stage stage;
	time_t began;
	struct buf replaced;
};

/* How a PERF_RECORD_MMAP2 starts, without a build-id. The path follows. */
struct mmap2_head {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, pgoff;
	u32 major, minor;
	u64 inode, generation;
	u32 prot, flags;
};

static bool is_named_for(const char *path, pid_t pid)
{
	return pid > 0 && path[0] == '/' && jitdump_path__pid(path, strlen(path)) == pid;
}

/* A link of either kind, anywhere on the way, could lead from that name to any file. */
static bool is_only_name_of(const char *root, const char *path, u64 inode, struct stat *st)
{
	__autofree char *whole = xasprintf("%s%s", root ?: "", path);
	int fd = rooted__open_guarded(root, path, st);
	struct stat named;

	if (fd < 0)
		return false;
	close(fd);
	return st->st_nlink == 1 && st->st_ino == inode && !lstat(whole, &named) &&
	       named.st_dev == st->st_dev && named.st_ino == inode;
}

/* If not, it may be that of an earlier owner of the pid. File times are coarse. */
static bool was_written_since(const struct stat *st, time_t time)
{
	return st->st_mtime >= time - 1;
}

/* Nothing says any more whose process it was, unless it came from the command, which is ours. */
static bool stand_ins_stage__trusts_ended(const struct stand_ins_stage *self, pid_t pid,
					  const char *path, u64 inode)
{
	const struct stage_context *ctx = self->stage.ctx;
	struct stat st;

	if (!target__is_command(ctx->target) && !processes__is_of_command(ctx->processes, pid))
		return false;
	return is_named_for(path, pid) && is_only_name_of(NULL, path, inode, &st) &&
	       st.st_uid == geteuid() && was_written_since(&st, self->began);
}

static bool stand_ins_stage__trusts(const struct stand_ins_stage *self, pid_t pid, const char *path,
				    u64 inode)
{
	__autofree char *root = process__root_path(pid);
	struct process_status status;
	struct stat st;

	if (!process__status(pid, &status))
		return stand_ins_stage__trusts_ended(self, pid, path, inode);
	if (!is_named_for(path, status.inner_pid) ||
	    !(is_only_name_of(root, path, inode, &st) || is_only_name_of(NULL, path, inode, &st)))
		return false;
	/*
	 * A daemon may have made the file before it gave up root. But one that has left its
	 * parent's namespace picks its own pid, and may pick a victim's. A start time can be up to
	 * a second late.
	 */
	return st.st_uid == status.uid ||
	       (!st.st_uid && status.inner_pid == pid &&
		was_written_since(&st, process__start_time(pid, self->began) - 1));
}

/* The record at @out keeps its size, since the new path is the shorter. */
static void write_marker(u8 *out, const char *stand_in, const char *path, u64 inode)
{
	u8 *out_path = out + sizeof(struct mmap2_head);
	struct mmap2_head head;

	memcpy(&head, out, sizeof(head));
	head.header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
	head.major = head.minor = head.generation = 0;
	head.inode = inode;
	memcpy(out, &head, sizeof(head));
	memset(out_path, 0, strlen(stand_in));
	memcpy(out_path, path, strlen(path) + 1);
}

/* @offset is that of the stand-in @mmap in @records. */
static void stand_ins_stage__replace(struct stand_ins_stage *self, struct span records,
				     size_t offset, const struct mmap_record *mmap)
{
	char *rest;
	u64 inode = strtoull(mmap->path + strlen(STAND_IN_PATH), &rest, 10);
	__autofree char *path = xstrndup(rest, str__undeleted_length(rest));

	if (!stand_ins_stage__trusts(self, mmap->pid, path, inode))
		return;
	if (!self->replaced.len)
		buf__add(&self->replaced, records.data, records.size);
	write_marker((u8 *)self->replaced.data + offset, mmap->path, path, inode);
}

static int stand_ins_stage__init(struct stage *stage, struct evlist *events __maybe_unused,
				 struct error *err __maybe_unused)
{
	container_of(stage, struct stand_ins_stage, stage)->began = time(NULL);
	return 0;
}

static struct span stand_ins_stage__process(struct stage *stage, struct span records)
{
	struct stand_ins_stage *self = container_of(stage, struct stand_ins_stage, stage);
	struct record record;

	self->replaced.len = 0;
	for (struct span rest = records; records__next(&rest, &record);) {
		struct mmap_record mmap;

		if (record.type == PERF_RECORD_MMAP2 && !mmap_record__decode(&record, &mmap) &&
		    str__starts(mmap.path, STAND_IN_PATH) && jitdump__is_marker(mmap.path))
			stand_ins_stage__replace(self, records, record.data - records.data, &mmap);
	}
	return self->replaced.len ? buf__span(&self->replaced) : records;
}

static void stand_ins_stage__exit(struct stage *stage)
{
	struct stand_ins_stage *self = container_of(stage, struct stand_ins_stage, stage);

	buf__exit(&self->replaced);
}

const struct stage_ops stand_ins_stage = {
	.name = "stand-ins",
	.size = sizeof(struct stand_ins_stage),
	.init = stand_ins_stage__init,
	.process = stand_ins_stage__process,
	.exit = stand_ins_stage__exit,
};
