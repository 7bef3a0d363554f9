/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The account of one thread's time. Switches say exactly how long it ran and waited, and glimpses
 * say where, for some of that time. Settling charges every nanosecond once: a wait that was seen to
 * its own glimpse, and the rest to glimpses of the same kind, as far as each stands for others.
 *
 * Times have to ascend. A ledger owns its glimpses, and belongs to one thread.
 */
#ifndef LIVEPERF_RECORD_WALL_LEDGER_H
#define LIVEPERF_RECORD_WALL_LEDGER_H

#include "record/wall/reasons.h"

/* Waits are told apart by their length, since those of one length are mostly of one kind. */
#define NR_WAIT_LENGTHS 5

enum account {
	ACCOUNT_RUNNING,
	ACCOUNT_PREEMPTED,
	ACCOUNT_WOKEN, /* the ends of waits, which were spent waiting for a CPU */
	ACCOUNT_WAITS,
	NR_ACCOUNTS = ACCOUNT_WAITS + NR_WAIT_LENGTHS,
};

struct glimpse {
	/* These are the caller's. */
	u64 time;
	u32 reason;	    /* of a wait; or NO_ID */
	struct clues clues; /* by which that may still be learned */
	bool has_stack;
	u16 misc;
	s32 cpu;
	u64 ip;
	u64_vec chain;

	enum account account;
	u64 reach;  /* for a look: the time since the one before */
	u64 own;    /* the time that is its own, and is not charged yet */
	u64 weight; /* the time of others that it is expected to stand for */
};

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_IN_KERNEL, /* running where no sample may be taken */
	ACTIVITY_RUNNABLE,
	ACTIVITY_BLOCKED,
};

struct ledger {
	enum activity activity;
	bool is_in_doubt; /* nothing has shown yet that the activity is the true one */
	u64 since;	  /* all before this is in an account */
	u64 wait_start;
	struct glimpse *look; /* at the wait that goes on, or at the next */
	VEC(struct glimpse *) glimpses;
	u64 owed[NR_ACCOUNTS];

	/* The kernel's count of time spent waiting for a CPU, and how much of it is accounted for.
	 */
	bool knows_delay, has_woken;
	u64 delay, delay_explained;
};

struct settlement {
	u64 time;
	bool is_final;	   /* nothing may be left for later */
	u64 period;	   /* of the samples of running threads */
	bool sees_kernel;  /* too few of those are no sign of time in the kernel */
	u64 patience;	   /* an account that owes more than this waits no longer for a glimpse */
	u64 longest_piece; /* of a wait that goes on */
	/* @glimpse is NULL for time that has none. */
	void (*charge)(void *ctx, const struct glimpse *glimpse, enum activity activity, u64 time,
		       u64 length);
	void *ctx;
};

/* For a thread that is new, or that was there and so is in doubt. */
void ledger__init(struct ledger *ledger, u64 time, bool is_new);
void ledger__exit(struct ledger *ledger);

void ledger__switch_out(struct ledger *ledger, u64 time, bool is_preempted);
/*
 * Ends a wait. @stands_for is 0, or how many switches a sample that began it stands for. Returns
 * the glimpse for that sample, or NULL if it is not needed.
 */
struct glimpse *ledger__switch_in(struct ledger *ledger, u64 time, u64 stands_for);

/* For a thread in doubt, which has been seen to run or to be blocked. */
void ledger__end_doubt(struct ledger *ledger, u64 time, bool is_blocked);
/* Takes the kernel's count, which is what tells the end of a wait from its beginning. */
void ledger__note_delay(struct ledger *ledger, u64 delay);

/* Both return the new glimpse, whose stack is for the caller to fill. */
struct glimpse *ledger__add_sample(struct ledger *ledger, u64 time);
struct glimpse *ledger__add_look(struct ledger *ledger, u64 time, u64 reach);
/* Returns the glimpse of a wait that has this time and no stack yet, or NULL. */
struct glimpse *ledger__find(const struct ledger *ledger, u64 time);

static inline bool ledger__wants_look(const struct ledger *ledger)
{
	return ledger->is_in_doubt || (!ledger->look && ledger->activity == ACTIVITY_BLOCKED);
}

void ledger__settle(struct ledger *ledger, const struct settlement *settlement);

#endif
