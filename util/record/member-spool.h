/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gathers the JIT members of a slice's bundle while the slice is being recorded. Their bytes wait
 * in a nameless file beside the output. A zeroed spool is empty. One thread at a time may use it.
 */
#ifndef LIVEPERF_RECORD_MEMBER_SPOOL_H
#define LIVEPERF_RECORD_MEMBER_SPOOL_H

#include "base/file.h"
#include "base/strpool.h"

struct slice;

/* Which member of which process. */
struct member_id {
	const char *name;
	pid_t pid;
	u64 born;
};

struct member_spool {
	const char *output; /* the caller sets it; the file is made in its directory */
	int error;	    /* the first failure to write */

	bool has_file;
	int fd;
	u64 written;
	struct buf pending; /* what follows the ->written bytes */
	struct file_map map;
	struct strpool names; /* dated, and parallel to ->members */
	VEC(struct spooled_member) members;
	struct u64map dropped;
	struct u64map life_by_pid; /* a hash of when it was born, or SEVERAL_LIVES */
};

/* Leaves it empty, with its ->output. */
void member_spool__exit(struct member_spool *spool);

/* Notes a process that readers will look for members of, whether or not it gets any. */
void member_spool__note_process(struct member_spool *spool, pid_t pid, u64 born);
/* Appends to a member. @tag is for member_spool__drop(). A head counts only in an empty member. */
void member_spool__add(struct member_spool *spool, const struct member_id *id, u64 tag,
		       bool is_head, struct span bytes);
/* Takes back all that has @tag, which is not 0, in whatever member, and all that will have it. */
void member_spool__drop(struct member_spool *spool, u64 tag);
/* Lends the members to @slice, which has to be finished before the spool's exit. */
void member_spool__lend(struct member_spool *spool, struct slice *slice);

#endif
