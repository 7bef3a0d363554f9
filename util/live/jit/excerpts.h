/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows the JIT files of the recorded processes, and gives out what their samples need of them:
 * an excerpt of each file, which is a jitdump or a perf map itself, a piece at a time. A process
 * has its own excerpts of the files that it has inherited, so a reader needs to know nothing of its
 * parent.
 *
 * Note records in ->processes, and samples with jit_processes__note_needs(). Then do a round. One
 * thread at a time may use it, and it must not move.
 */
#ifndef LIVEPERF_LIVE_JIT_EXCERPTS_H
#define LIVEPERF_LIVE_JIT_EXCERPTS_H

#include "format/pieces.h"
#include "live/jit/needs.h"

struct jit_piece {
	const struct jit_process *process; /* that needs it */
	const struct jit_source *source;
	bool is_head;
	/*
	 * A reader can do without it if it has the whole source, under the name of the process
	 * that writes that, and has seen the forks that lead from there to this process.
	 */
	bool is_inheritable;
	struct span bytes;
};

struct jit_excerpts_ops {
	void (*take_piece)(void *ctx, const struct jit_piece *piece);
	/* May be NULL. It is called for each source, after its index has forgotten old code. */
	void (*source_settled)(void *ctx, const struct jit_process *process,
			       struct jit_source *source);
	/* May be NULL. It is called after the last piece of a process that is forgotten. */
	void (*farewell)(void *ctx, struct jit_process *process);
};

struct jit_excerpts {
	struct jit_processes processes;
	const struct jit_excerpts_ops *ops;
	void *ctx;
	u64 next_upkeep, next_mark; /* by the monotonic clock */
	bool names_are_late; /* some samples have had to do without, and may get them much later */
	struct buf piece;
};

void jit_excerpts__init(struct jit_excerpts *excerpts, struct processes *table,
			const struct recording *layout, struct diag *diag,
			const struct jit_excerpts_ops *ops, void *ctx);
void jit_excerpts__exit(struct jit_excerpts *excerpts);

enum jit_round {
	JIT_ROUND_USUAL, /* samples that have had their names may wait a second for better ones */
	JIT_ROUND_THOROUGH, /* all that the files have by now is given out */
	JIT_ROUND_CLOSING,  /* and each process gets its excerpts, even if they are empty */
	JIT_ROUND_LAST,	    /* and nothing is still to come */
};

/*
 * Gives out what the samples so far need. Every record up to the time @now has been noted, and no
 * sample up to the time @horizon is still to come.
 */
void jit_excerpts__do_round(struct jit_excerpts *excerpts, enum jit_round kind, u64 now,
			    u64 horizon);
/*
 * For a sparing table, these two stand for a round. The first gives out what the samples since its
 * last call need, and then forgets those. The second follows the files, when that is due.
 */
void jit_excerpts__serve_sampled(struct jit_excerpts *excerpts, u64 now);
void jit_excerpts__keep_up(struct jit_excerpts *excerpts, u64 now, u64 horizon);
/* Forgets all samples so far, and that anything was given out. Excerpts begin anew. */
void jit_excerpts__start_over(struct jit_excerpts *excerpts);
/*
 * For a reader that takes pieces for long, and may only then forget the old ones: appends a mark to
 * @out at the first call, and then every few seconds. What is needed after it is given out again.
 */
void jit_excerpts__mark_when_due(struct jit_excerpts *excerpts, struct buf *out);

/*
 * Returns the name in a bundle of the excerpt or copy that @process has of @source, to be freed.
 * All the maps that it reads share one name, for which @source may be NULL.
 */
char *jit_process__member(const struct jit_process *process, const struct jit_source *source);
/* Appends @piece to @out as records. The member's name has the time of the process's birth. */
void jit_piece__encode(const struct jit_piece *piece, const struct recording *layout,
		       struct buf *out);

#endif
