// SPDX-License-Identifier: GPL-2.0-only
#include "profile/stretches.h"

/* In place of an index: a thread is switched out once more after its exit, and that is no wait. */
#define EXITED (NO_ID - 1)

struct lister {
	stretch_vec *stretches;
	struct u64map open; /* the index of each thread's last stretch */
};

static struct stretch *lister__stretch(const struct lister *lister, u32 index)
{
	return index < EXITED ? &lister->stretches->items[index] : NULL;
}

static void lister__enter(struct lister *lister, s32 tid, u64 time, enum thread_state state)
{
	u32 *index = u64map__slot(&lister->open, (u32)tid);
	struct stretch *last = lister__stretch(lister, *index);

	if (*index == EXITED || (last && last->state == STATE_RUNNING && state == STATE_RUNNING))
		return;
	/* If a wait follows a wait, the record that ended the first was lost. */
	if (last && (last->state == STATE_RUNNING || state == STATE_RUNNING))
		last->end = time;
	*index = lister->stretches->nr;
	vec__push(lister->stretches, (struct stretch){ time, time, tid, state });
}

/* @next is EXITED, or NO_ID where a new thread has the id. */
static void lister__leave(struct lister *lister, s32 tid, u64 time, u32 next)
{
	u32 *index = u64map__slot(&lister->open, (u32)tid);
	struct stretch *last = lister__stretch(lister, *index);

	if (last && last->state == STATE_RUNNING)
		last->end = time;
	*index = next;
}

static enum thread_state switch_record__state(const struct record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return STATE_RUNNING;
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_RUNNABLE : STATE_SLEEPING;
}

static void lister__take(struct lister *lister, const struct recording *recording,
			 const struct record *record, u64 time)
{
	struct task_record task;
	struct comm_record comm;
	struct sample id;

	if (record_type__is_switch(record->type)) {
		/* Thread 0 is every CPU's idle task. */
		if (recording__decode(recording, record, &id) && id.tid > 0)
			lister__enter(lister, id.tid, time, switch_record__state(record));
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		if (!task_record__decode(record, &task))
			lister__leave(lister, task.tid, time,
				      record->type == PERF_RECORD_EXIT ? EXITED : NO_ID);
	} else if (record->type == PERF_RECORD_COMM && !comm_record__decode(record, &comm) &&
		   comm.exec) {
		/* A thread that calls exec takes over the id of one that has exited. */
		lister__leave(lister, comm.tid, time, NO_ID);
		lister__enter(lister, comm.tid, time, STATE_RUNNING);
	}
}

static void lister__list(struct lister *lister, const struct recording *recording, size_t first,
			 size_t nr, u64 end)
{
	for (size_t i = first; i < first + nr; i++) {
		const struct keyed *item = &recording->sideband.items[i];
		struct record record = recording__record(recording, item->value);

		if (item->key)
			lister__take(lister, recording, &record, item->key);
	}
	u64map__for_each(thread, &lister->open) {
		struct stretch *last = lister__stretch(lister, thread->value);

		if (last)
			last->end = end;
	}
	u64map__exit(&lister->open);
}

void recording__list_stretches(const struct recording *recording, u64 end, stretch_vec *stretches)
{
	struct lister lister = { .stretches = stretches };

	if (!recording->slices.nr)
		lister__list(&lister, recording, 0, recording->sideband.nr, end);
	/* Nothing says what a thread did between two slices. */
	vec__for_each(slice, &recording->slices) {
		u64 last = max(slice->own->last_time,
			       recording->sideband.items[slice->end_sideband - 1].key);

		lister__list(&lister, recording, slice->first_sideband,
			     slice->end_sideband - slice->first_sideband, min(last, end));
	}
}
