// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/threads.h"

#include "record/sample-encode.h"
#include "record/wall/blocked-sample.h"

enum happening_kind {
	SWITCHED_IN,
	BLOCKED,
	PREEMPTED,
	SAMPLED_AT_SWITCH,
	FORKED,
	EXECUTED,
	EXITED,
};

struct happening {
	u64 time;
	s32 pid, tid, cpu;
	enum happening_kind kind;
	struct buf *sample; /* owned; for SAMPLED_AT_SWITCH */
};

static void happening__exit(struct happening *happening)
{
	if (happening->sample)
		buf__exit(happening->sample);
	free(happening->sample);
}

static void wall_thread__delete(struct wall_thread *thread)
{
	ledger__exit(&thread->ledger);
	buf__exit(&thread->switch_sample);
	free(thread);
}

void wall_threads__exit(struct wall_threads *threads)
{
	vec__for_each(thread, &threads->all)
		wall_thread__delete(*thread);
	vec__for_each(happening, &threads->happenings)
		happening__exit(happening);
	vec__exit(&threads->all);
	vec__exit(&threads->unseen);
	vec__exit(&threads->happenings);
	vec__exit(&threads->order);
	u64map__exit(&threads->by_tid);
}

struct wall_thread *wall_threads__find(const struct wall_threads *threads, pid_t tid)
{
	u32 index = u64map__get(&threads->by_tid, (u32)tid);

	return index == NO_ID ? NULL : threads->all.items[index];
}

void wall_threads__list(struct wall_threads *threads, struct wall_thread *thread)
{
	if (thread->is_listed || thread->end || !ledger__wants_look(&thread->ledger))
		return;
	thread->is_listed = true;
	vec__push(&threads->unseen, thread);
}

static struct wall_thread *wall_threads__add(struct wall_threads *threads, pid_t pid, pid_t tid,
					     u64 time, bool is_new)
{
	struct wall_thread *thread = xcalloc(1, sizeof(*thread));
	struct wall_thread *before = wall_threads__find(threads, tid);

	if (before)
		before->end = before->end ?: time;
	thread->pid = pid;
	thread->tid = tid;
	ledger__init(&thread->ledger, time, is_new);
	*u64map__slot(&threads->by_tid, (u32)tid) = threads->all.nr;
	vec__push(&threads->all, thread);
	wall_threads__list(threads, thread);
	return thread;
}

void wall_threads__add_running(struct wall_threads *threads, pid_t pid, pid_t tid)
{
	if (!wall_threads__find(threads, tid))
		wall_threads__add(threads, pid, tid, threads->time, false);
}

void wall_threads__doubt(struct wall_threads *threads)
{
	vec__for_each(thread, &threads->all) {
		(*thread)->ledger.is_in_doubt = true;
		wall_threads__list(threads, *thread);
	}
}

void wall_threads__forget(struct wall_threads *threads, u64 horizon)
{
	size_t kept = 0;

	vec__for_each(item, &threads->all) {
		struct wall_thread *thread = *item;
		size_t index = item - threads->all.items;
		bool is_gone = thread->is_closed && !thread->is_listed && thread->end <= horizon;

		if ((is_gone || kept != index) &&
		    u64map__get(&threads->by_tid, (u32)thread->tid) == index) {
			if (is_gone)
				u64map__remove(&threads->by_tid, (u32)thread->tid);
			else
				*u64map__slot(&threads->by_tid, (u32)thread->tid) = kept;
		}
		if (is_gone)
			wall_thread__delete(thread);
		else
			threads->all.items[kept++] = thread;
	}
	threads->all.nr = kept;
}

static void wall_threads__note_comm(struct wall_threads *threads, const struct stage *stage,
				    const struct record *record, struct happening happening)
{
	struct comm_record comm;

	if (comm_record__decode(record, &comm))
		return;
	happening.pid = comm.pid;
	happening.tid = comm.tid;
	happening.kind = EXECUTED;
	if (!happening.time && stage->ctx->target->system_wide)
		wall_threads__add_running(threads, comm.pid, comm.tid);
	else if (happening.time && comm.exec)
		vec__push(&threads->happenings, happening);
}

static void wall_threads__note_task(struct wall_threads *threads, const struct stage *stage,
				    const struct record *record, struct happening happening)
{
	bool follows_children = stage->ctx->target->system_wide || stage->ctx->options->inherit;
	struct task_record task;

	if (task_record__decode(record, &task) ||
	    (record->type == PERF_RECORD_FORK && (!happening.time || !follows_children)))
		return;
	happening.pid = task.pid;
	happening.tid = task.tid;
	happening.kind = record->type == PERF_RECORD_FORK ? FORKED : EXITED;
	vec__push(&threads->happenings, happening);
}

void wall_threads__note(struct wall_threads *threads, const struct stage *stage,
			const struct record *record)
{
	struct happening happening;
	struct sample id;

	if (!recording__decode(stage->layout, record, &id))
		return;
	happening =
		(struct happening){ .time = id.time, .pid = id.pid, .tid = id.tid, .cpu = id.cpu };
	if (record->type == PERF_RECORD_COMM) {
		wall_threads__note_comm(threads, stage, record, happening);
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		wall_threads__note_task(threads, stage, record, happening);
	} else if (record_type__is_switch(record->type) && id.tid > 0) {
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
			happening.kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
						 PREEMPTED :
						 BLOCKED;
		vec__push(&threads->happenings, happening);
	}
}

void wall_threads__note_switch_sample(struct wall_threads *threads, const struct stage *stage,
				      const struct record *record)
{
	struct sample sample;
	const struct evsel *evsel = recording__decode(stage->layout, record, &sample);
	struct buf *copy;

	threads->nr_switch_samples++;
	if (!evsel || sample.tid <= 0)
		return;
	copy = xcalloc(1, sizeof(*copy));
	sample__encode(evsel, &sample, record->misc, copy);
	vec__push(&threads->happenings, (struct happening){ sample.time, sample.pid, sample.tid,
							    sample.cpu, SAMPLED_AT_SWITCH, copy });
}

struct clues wall_thread__switch_sample(const struct wall_thread *thread, const struct stage *stage,
					struct sample *sample)
{
	struct span bytes = buf__span(&thread->switch_sample);
	struct record record;
	const struct evsel *evsel = records__next(&bytes, &record) ?
					    recording__decode(stage->layout, &record, sample) :
					    NULL;
	size_t nr = 0;

	if (!evsel)
		return (struct clues){ 0 };
	while (nr < sample->callchain.nr &&
	       words__get(sample->callchain, nr, false) != PERF_CONTEXT_USER)
		nr++;
	return (struct clues){ hash_bytes(sample->callchain.data, nr * sizeof(u64)) | 1,
			       sample__place(sample, evsel) };
}

static void wall_thread__switch_in(struct wall_thread *thread, const struct stage *stage, u64 time)
{
	struct sample sample;
	struct clues clues = wall_thread__switch_sample(thread, stage, &sample);
	struct glimpse *glimpse =
		ledger__switch_in(&thread->ledger, time, clues.cause ? sample.period : 0);

	if (clues.cause && glimpse) {
		glimpse->time = sample.time;
		glimpse->clues = clues;
		stage__emit(stage, buf__span(&thread->switch_sample));
	}
	if (clues.cause)
		buf__exit(&thread->switch_sample);
}

/* Whichever thread executes a program takes the place of the first, and the others end. */
static void wall_threads__execute(struct wall_threads *threads, const struct happening *exec)
{
	struct wall_thread *first = wall_threads__find(threads, exec->tid);

	if (first && !first->end)
		return;
	vec__for_each(thread, &threads->all) {
		if ((*thread)->pid == exec->pid && !(*thread)->end)
			(*thread)->end = exec->time;
	}
	first = wall_threads__add(threads, exec->pid, exec->tid, exec->time, false);
	ledger__end_doubt(&first->ledger, exec->time, false);
}

static void wall_threads__apply_switch(struct wall_threads *threads, const struct stage *stage,
				       struct happening *happening)
{
	struct wall_thread *thread =
		wall_threads__find(threads, happening->tid) ?:
			wall_threads__add(threads, happening->pid, happening->tid, happening->time,
					  false);

	if (thread->end)
		return;
	thread->cpu = happening->cpu;
	if (happening->kind == SAMPLED_AT_SWITCH) {
		buf__exit(&thread->switch_sample);
		thread->switch_sample = *happening->sample;
		*happening->sample = (struct buf){ 0 };
	} else if (happening->kind == SWITCHED_IN) {
		wall_thread__switch_in(thread, stage, happening->time);
	} else {
		ledger__switch_out(&thread->ledger, happening->time, happening->kind == PREEMPTED);
		wall_threads__list(threads, thread);
	}
}

static void wall_threads__apply_one(struct wall_threads *threads, const struct stage *stage,
				    struct happening *happening)
{
	struct wall_thread *thread;

	switch (happening->kind) {
	case FORKED:
		wall_threads__add(threads, happening->pid, happening->tid, happening->time, true);
		break;
	case EXECUTED:
		wall_threads__execute(threads, happening);
		break;
	case EXITED:
		thread = wall_threads__find(threads, happening->tid);
		/* An EXIT that was lost is made up later, with the time of that round. */
		if (thread && !thread->end)
			thread->end = stage->ctx->losses && happening->time == stage->ctx->now ?
					      thread->ledger.since :
					      happening->time;
		break;
	default:
		wall_threads__apply_switch(threads, stage, happening);
		break;
	}
	happening__exit(happening);
}

void wall_threads__apply(struct wall_threads *threads, const struct stage *stage, u64 time)
{
	size_t kept = 0;

	threads->order.nr = 0;
	vec__for_each(happening, &threads->happenings) {
		if (happening->time <= time)
			vec__push(&threads->order,
				  (struct keyed){ happening->time,
						  happening - threads->happenings.items });
	}
	keyed__sort(threads->order.items, threads->order.nr);
	vec__for_each(item, &threads->order)
		wall_threads__apply_one(threads, stage, &threads->happenings.items[item->value]);
	for (size_t i = 0; threads->order.nr + kept < threads->happenings.nr; i++) {
		if (threads->happenings.items[i].time > time)
			threads->happenings.items[kept++] = threads->happenings.items[i];
	}
	threads->happenings.nr = kept;
	threads->nr_applied += threads->order.nr;
	threads->time = max(threads->time, time);
}
