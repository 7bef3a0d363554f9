// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/charges.h"

#include "profile/walker.h"
#include "record/sample-encode.h"

#define MAX_CHAIN ((RECORD_MAX_SIZE - 128) / sizeof(u64))

void charges__exit(struct charges *charges)
{
	buf__exit(&charges->samples);
	vec__exit(&charges->chain);
}

static void charges__add_mark(struct charges *charges, const char *name)
{
	vec__push(&charges->chain, reasons__mark(charges->reasons, name));
}

/* Adds the glimpse's frames. Its kernel part is left out unless @with_kernel. */
static void charges__add_frames(struct charges *charges, const struct glimpse *glimpse,
				bool with_kernel)
{
	u64_vec *chain = &charges->chain;

	for (size_t i = 0; i < glimpse->chain.nr; i++) {
		u64 word = glimpse->chain.items[i];

		with_kernel |= word == PERF_CONTEXT_USER;
		if (chain->nr + 1 == MAX_CHAIN) {
			vec__push(chain, CUT_STACK_MARK + UNWIND_TOO_DEEP);
			break;
		}
		if (with_kernel && (word != PERF_CONTEXT_KERNEL || !chain->nr))
			vec__push(chain, word);
	}
}

static enum thread_state charges__add_wait(struct charges *charges, const struct glimpse *glimpse)
{
	u32 reason = glimpse->reason != NO_ID ? glimpse->reason :
						reasons__find(charges->reasons, glimpse->clues);
	enum thread_state state = STATE_SLEEPING;

	if (reason == NO_ID)
		charges__add_mark(charges, "[sleeping]");
	else
		state = reasons__unfold(charges->reasons, reason, &charges->chain);
	/* The context and the name of the wait are all so far, unless the reason has kernel frames.
	 */
	charges__add_frames(charges, glimpse, charges->chain.nr == 2);
	return state;
}

/* Fills ->chain for all but a running thread's own sample. */
static enum thread_state charges__describe(struct charges *charges, const struct glimpse *glimpse,
					   enum activity activity)
{
	static const struct {
		const char *unseen; /* its mark without a glimpse */
		enum thread_state state;
	} activities[] = {
		[ACTIVITY_RUNNING] = { "[running: not sampled]", STATE_RUNNING },
		[ACTIVITY_IN_KERNEL] = { "[running: kernel]", STATE_RUNNING },
		[ACTIVITY_RUNNABLE] = { "[runnable: not sampled]", STATE_RUNNABLE },
		[ACTIVITY_BLOCKED] = { "[sleeping: not sampled]", STATE_SLEEPING },
	};
	enum thread_state state = activities[activity].state;

	vec__push(&charges->chain, PERF_CONTEXT_KERNEL);
	if (!glimpse) {
		charges__add_mark(charges, activities[activity].unseen);
	} else if (activity == ACTIVITY_BLOCKED) {
		state = charges__add_wait(charges, glimpse);
	} else {
		charges__add_mark(charges, "[runnable]");
		charges__add_frames(charges, glimpse, false);
	}
	if (!glimpse || !glimpse->has_stack)
		charges__add_mark(charges, NOT_SAMPLED_NAME);
	return state;
}

void charges__add(void *ctx, const struct glimpse *glimpse, enum activity activity, u64 time,
		  u64 length)
{
	struct charges *charges = ctx;
	const u64_vec *ids = &charges->evsel->ids, *chain = &charges->chain;
	u32 state = STATE_RUNNING;
	u16 misc = PERF_RECORD_MISC_KERNEL;
	struct sample sample = { .id = ids->nr ? ids->items[0] : 0,
				 .pid = charges->thread->pid,
				 .tid = charges->thread->tid,
				 .cpu = charges->thread->cpu,
				 .time = time,
				 .period = length,
				 .raw = { (const u8 *)&state, sizeof(state) } };

	charges->chain.nr = 0;
	if (glimpse && activity == ACTIVITY_RUNNING) {
		charges__add_frames(charges, glimpse, true);
		sample.ip = glimpse->ip;
		sample.cpu = glimpse->cpu;
		misc = glimpse->misc;
	} else {
		state = charges__describe(charges, glimpse, activity);
		sample.ip = chain->items[1];
	}
	sample.callchain = (struct words){ (const u8 *)chain->items, chain->nr };
	sample__encode(charges->evsel, &sample, misc, &charges->samples);
	charges->total += length;
	if (activity == ACTIVITY_IN_KERNEL)
		charges->in_kernel += length;
	else if (!glimpse || !glimpse->has_stack)
		charges->without_stack += length;
}
