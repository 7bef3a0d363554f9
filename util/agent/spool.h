/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A folder with a file for each period, within a limit past which the oldest go. A file is named
 * after the time of its period, and appears only when it is whole and on the disk. While the disk
 * is full, periods are kept in memory and behave like the others. Safe across threads.
 */
#ifndef LIVEPERF_AGENT_SPOOL_H
#define LIVEPERF_AGENT_SPOOL_H

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

struct spool_totals {
	u64 periods, bytes; /* that it has now */
	u64 waiting;	    /* of those, the ones that are not refused */
	u64 in_memory;
	u64 dropped; /* so far, without the refused ones */
};

struct spool {
	char *dir;
	const char *suffix;
	u64 limit;
	bool drops_quietly; /* its files are not waiting for anything */
	struct diag *diag;

	pthread_mutex_t lock;
	int dir_fd;
	VEC(struct spool_entry) entries; /* the oldest first */
	u64 memory;			 /* in bytes */
	struct spool_totals totals;
	bool is_dropping;
};

/* Takes up the files with @suffix that are there. Whatever it returns, the spool is to be closed.
 */
int spool__open(struct spool *spool, const char *dir, const char *suffix, u64 limit,
		struct diag *diag, struct error *err);
/* It takes a zeroed spool too. */
void spool__close(struct spool *spool);

/* Adds the period that starts at @time, in nanoseconds since 1970. */
void spool__add(struct spool *spool, u64 time, struct span data);
/* Writes what is only in memory, if there is room by now. */
void spool__flush(struct spool *spool);
struct spool_totals spool__totals(struct spool *spool);

/* Finds the oldest period that is due. The others here do nothing for an @id that has gone. */
bool spool__next(struct spool *spool, u64 *id);
int spool__read(struct spool *spool, u64 id, struct buf *data);
/* Returns the path of its file, to be freed. */
char *spool__path(const struct spool *spool, u64 id);
void spool__patch(struct spool *spool, u64 id, size_t offset, u8 byte);
void spool__remove(struct spool *spool, u64 id);
/* It is never due again, and stays only for somebody to look at. */
void spool__refuse(struct spool *spool, u64 id);
/* It is due again at the first release after @wait_ns, which is doubled for each earlier hold. */
void spool__hold(struct spool *spool, u64 id, u64 wait_ns);
void spool__release(struct spool *spool);

#endif
