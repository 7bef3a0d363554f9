// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/readings.h"

#include "base/clock.h"

/* The readings of one thread, the oldest first. */
struct reading_queue {
	struct reading *first, *last;
};

struct reading *reading__new(struct interpreted_process *process, struct walk *walk, int status)
{
	struct reading *reading =
		xcalloc(1, sizeof(*reading) + walk->nr * sizeof(*reading->frames));
	bool has_name = false;

	interpreted_process__name(process, walk, reading->frames);
	for (u32 i = 0; i < walk->nr; i++)
		has_name |= reading->frames[i].address &&
			    reading->frames[i].address != process->functions.marks.unread;
	if (!has_name) {
		free(reading);
		return NULL;
	}
	reading->process = interpreted_process__get(process);
	reading->is_whole = status == WALK_COMPLETE;
	reading->has_new_run = process->found.interpreter.ops->pushes_before_loop &&
			       walk->frames[0].anchor && !walk->frames[0].offset;
	reading->shares_c_stack = process->found.interpreter.ops->shares_c_stack;
	reading->nr = walk->nr;
	return reading;
}

void reading__delete(struct reading *reading)
{
	interpreted_process__put(reading->process);
	vec__exit(&reading->stack_pointers);
	free(reading);
}

void readings__add(struct readings *readings, struct reading *reading)
{
	reading->filed = clock__now_ns();
	reading->next = readings->arrived;
	while (!atomic_compare_exchange_weak(&readings->arrived, &reading->next, reading))
		continue;
}

static void readings__enqueue(struct readings *readings, struct reading *reading)
{
	u32 *index = u64map__slot(&readings->by_tid, (u32)reading->tid);
	struct reading_queue *queue;

	if (*index == NO_ID) {
		*index = readings->queues.nr;
		vec__push(&readings->queues, (struct reading_queue){ 0 });
	}
	queue = &readings->queues.items[*index];
	reading->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = reading;
	queue->last = reading;
}

static void readings__sort_arrivals(struct readings *readings)
{
	struct reading *oldest = NULL, *next;

	if (!readings->arrived)
		return;
	for (struct reading *each = atomic_exchange(&readings->arrived, NULL); each; each = next) {
		next = each->next;
		each->next = oldest;
		oldest = each;
	}
	for (struct reading *each = oldest; each; each = next) {
		next = each->next;
		readings__enqueue(readings, each);
	}
}

static struct reading_queue *readings__queue(const struct readings *readings, pid_t tid)
{
	u32 index = u64map__get(&readings->by_tid, (u32)tid);

	return index == NO_ID ? NULL : &readings->queues.items[index];
}

struct reading *readings__find(struct readings *readings, const struct sample *sample)
{
	const struct reading_queue *queue;
	struct reading *best = NULL;
	u64 least = UINT64_MAX;

	readings__sort_arrivals(readings);
	queue = readings__queue(readings, sample->tid);
	for (struct reading *each = queue ? queue->first : NULL; each && least; each = each->next) {
		u64 distance = max(each->time, sample->time) - min(each->time, sample->time);

		if (best && each->time > sample->time && distance > least)
			break;
		if (distance <= each->slack && distance < least &&
		    (!each->ip || each->ip == sample->ip)) {
			best = each;
			least = distance;
		}
	}
	/* It was read from the program that came next, as if that were the one before. */
	if (best && best->process->end && sample->time >= best->process->end)
		return NULL;
	return best;
}

void readings__remove(struct readings *readings, struct reading *reading)
{
	struct reading_queue *queue = readings__queue(readings, reading->tid);
	struct reading *before = NULL;

	for (struct reading *each = queue->first; each != reading; each = each->next)
		before = each;
	*(before ? &before->next : &queue->first) = reading->next;
	if (queue->last == reading)
		queue->last = before;
	reading__delete(reading);
}

void readings__expire(struct readings *readings, u64 limit)
{
	struct readings old;

	readings__sort_arrivals(readings);
	old = (struct readings){ .by_tid = readings->by_tid, .queues = readings->queues };
	readings->by_tid = (struct u64map){ 0 };
	readings->queues = (typeof(readings->queues)){ 0 };
	vec__for_each(queue, &old.queues) {
		for (struct reading *each = queue->first, *next; each; each = next) {
			next = each->next;
			if (each->filed < limit)
				reading__delete(each);
			else
				readings__enqueue(readings, each);
		}
	}
	u64map__exit(&old.by_tid);
	vec__exit(&old.queues);
}

void readings__exit(struct readings *readings)
{
	readings__expire(readings, UINT64_MAX);
}
