// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/stack-reader.h"

#include "record/user-registers.h"
#include "unwind/unwind.h"

#define NR_HINTS	  127
#define MAX_LATE_WALKS	  8
#define NR_MATCHING_LOOKS 4
/* The frame of an interpreter's loop ends within this many bytes of its anchor. */
#define LOOP_FRAME_SIZE 1024
/* Where there is no anchor, this much of the C stack shows whether a thread has run. */
#define MAX_COMPARED 4096

struct stack_reader {
	struct walk walk;
	struct walk_frame before[WALK_MAX_DEPTH];
	u32 nr_before;
	struct remote_hints frame_hints;
	struct buf stack;
	/* By the process, since its threads mostly run the same functions. */
	struct {
		pid_t pid;
		struct remote_hints hints;
	} recent[NR_HINTS];
};

struct stack_reader *stack_reader__new(void)
{
	struct stack_reader *reader = xcalloc(1, sizeof(*reader));

	reader->walk.remote = remote__new();
	return reader;
}

void stack_reader__delete(struct stack_reader *reader)
{
	remote__delete(reader->walk.remote);
	buf__exit(&reader->stack);
	free(reader);
}

struct walk *stack_reader__walk(struct stack_reader *reader)
{
	return &reader->walk;
}

/* Returns an enum walk_status. */
static int stack_reader__walk_thread(struct stack_reader *reader,
				     struct interpreted_process *process, pid_t tid)
{
	struct walk *walk = &reader->walk;
	int status = WALK_STALE;

	walk->nr = 0;
	for (int tries = 0; tries < 2 && !walk->nr; tries++) {
		if (!interpreted_process__find_thread(process, walk->remote, tid, tries,
						      &walk->thread))
			break;
		status = interpreter__walk(&process->found.interpreter, walk);
	}
	return status;
}

/* Returns the address from which on the first @size bytes of the sample's dump are still true. */
static u64 stack_reader__compare_stack(struct stack_reader *reader,
				       const struct stack_request *request, size_t size)
{
	u8 *now = (u8 *)buf__reserve(&reader->stack, size);
	u64 start = request->registers[SP_REGISTER];

	if (!remote__read_now(reader->walk.remote, start, now, size))
		return UINT64_MAX;
	if (!memcmp(now, request->stack.data, size))
		return start;
	while (size && now[size - 1] == request->stack.data[size - 1])
		size--;
	return start + size;
}

/* A thread that had run would have written to the loop's native frame, or below it. */
static bool stack_reader__has_stood_still(struct stack_reader *reader,
					  const struct stack_request *request)
{
	const struct walk *walk = &reader->walk;
	u64 start = request->registers[SP_REGISTER], anchor = 0;
	size_t size = min(request->stack.size, MAX_COMPARED);

	for (u32 i = 0; i < walk->nr && !anchor; i++)
		anchor = walk->frames[i].anchor;
	if (anchor >= start && anchor - start < request->stack.size)
		size = min(request->stack.size, anchor - start + LOOP_FRAME_SIZE);
	return !size || stack_reader__compare_stack(reader, request, size) == start;
}

/* Returns how many of the outermost frames the walk has in common with the one before. */
static u32 stack_reader__count_common(const struct stack_reader *reader)
{
	const struct walk *walk = &reader->walk;
	u32 nr = 0, nr_before = reader->nr_before;

	while (nr < min(nr_before, walk->nr)) {
		const struct walk_frame *before = &reader->before[nr_before - 1 - nr];
		const struct walk_frame *now = &walk->frames[walk->nr - 1 - nr];

		if (before->code != now->code || before->detail != now->detail)
			break;
		nr++;
		if (before->position != now->position)
			break;
	}
	return nr;
}

/* Walks once more, and keeps the last walk in ->before. Returns an enum walk_status. */
static int stack_reader__walk_again(struct stack_reader *reader,
				    const struct interpreter *interpreter)
{
	struct walk *walk = &reader->walk;

	reader->nr_before = walk->nr;
	memcpy(reader->before, walk->frames, walk->nr * sizeof(*walk->frames));
	remote__take_hints(walk->remote, &reader->frame_hints);
	remote__look_again(walk->remote);
	remote__prefetch(walk->remote, &reader->frame_hints);
	return interpreter__walk(interpreter, walk);
}

static bool stack_reader__walks_are_equal(const struct stack_reader *reader)
{
	const struct walk *walk = &reader->walk;

	return walk->nr == reader->nr_before &&
	       !memcmp(walk->frames, reader->before, walk->nr * sizeof(*walk->frames));
}

/*
 * A program that alternates quickly has the sample's C stack at one look, and other frames at the
 * next. So the two count as one instant only if neither changes over several looks at both.
 */
static void stack_reader__match_late(struct stack_reader *reader,
				     const struct interpreter *interpreter,
				     const struct stack_request *request, struct reading *reading)
{
	struct walk *walk = &reader->walk;

	reading->match = MATCH_ABOVE;
	for (int i = 0; i < NR_MATCHING_LOOKS && reading->match == MATCH_ABOVE; i++) {
		u64 from = stack_reader__compare_stack(reader, request, request->stack.size);

		reading->unchanged_from = max(reading->unchanged_from, from);
		for (u32 n = 0; n < walk->nr; n++)
			walk->frames[n].offset = walk->frames[n].check = 0;
		stack_reader__walk_again(reader, interpreter);
		if (!stack_reader__walks_are_equal(reader))
			reading->match = MATCH_ABOVE_LOOP;
	}
}

/*
 * Frames that are read from a running thread may never have been on its stack together. So they are
 * read twice in quick succession. If the inner ones differ, the innermost function is kept, since
 * it did run; but a frame that is none stands for its callers, up to one that cannot be in doubt.
 */
static struct reading *stack_reader__read_late(struct stack_reader *reader,
					       struct interpreted_process *process,
					       const struct stack_request *request)
{
	const struct interpreter *interpreter = &process->found.interpreter;
	struct walk *walk = &reader->walk;
	struct reading *reading;
	int status = WALK_BROKEN;
	u32 kept = 0;
	bool is_torn;

	/* The sample's registers are those of another instant. */
	memset(walk->registers, 0, sizeof(walk->registers));
	remote__look_at(walk->remote, process->pid);
	if (stack_reader__walk_thread(reader, process, request->tid) == WALK_STALE)
		return NULL;
	for (int i = 0; i < MAX_LATE_WALKS && (!kept || status == WALK_BROKEN); i++) {
		status = stack_reader__walk_again(reader, interpreter);
		kept = i ? stack_reader__count_common(reader) : 0;
	}
	is_torn = kept < walk->nr;
	if (is_torn) {
		kept = min(kept - (kept > 1), WALK_MAX_DEPTH - 2);
		memmove(walk->frames + 2, walk->frames + walk->nr - kept,
			kept * sizeof(*walk->frames));
		walk->frames[1] = (struct walk_frame){ 0 };
		walk->nr = kept + 2;
	}
	interpreter__check(interpreter, walk);
	reading = reading__new(process, walk, status);
	if (reading && !is_torn && request->stack.size)
		stack_reader__match_late(reader, interpreter, request, reading);
	return reading;
}

static struct remote_hints *stack_reader__hints(struct stack_reader *reader, pid_t pid)
{
	typeof(*reader->recent) *recent = &reader->recent[pid % NR_HINTS];

	if (recent->pid != pid)
		recent->hints.nr = 0;
	recent->pid = pid;
	return &recent->hints;
}

/* Returns false if the thread turns out to have run on. */
static bool stack_reader__read_promptly(struct stack_reader *reader,
					struct interpreted_process *process,
					const struct stack_request *request,
					struct reading **reading)
{
	struct remote_hints *hints = stack_reader__hints(reader, process->pid);
	struct walk *walk = &reader->walk;
	int status;

	remote__look_at(walk->remote, process->pid);
	remote__prefetch(walk->remote, hints);
	memcpy(walk->registers, request->registers, sizeof(walk->registers));
	status = stack_reader__walk_thread(reader, process, request->tid);
	if (!walk->nr)
		return true;
	interpreter__check(&process->found.interpreter, walk);
	remote__take_hints(walk->remote, hints);
	if (!stack_reader__has_stood_still(reader, request))
		return false;
	*reading = reading__new(process, walk, status);
	if (*reading)
		(*reading)->match = MATCH_ALL;
	return true;
}

struct reading *stack_reader__read(struct stack_reader *reader, struct interpreted_process *process,
				   const struct stack_request *request)
{
	struct reading *reading = NULL;

	if (!interpreted_process__prepare(process, reader->walk.remote))
		return NULL;
	if (!request->is_prompt || !stack_reader__read_promptly(reader, process, request, &reading))
		reading = stack_reader__read_late(reader, process, request);
	if (reading)
		reading->tid = request->tid;
	return reading;
}

static void stack_request__take_dump(struct stack_request *request, const struct evsel *evsel,
				     const struct sample *sample)
{
	const u8 *value = sample->user_regs.values;

	for (u64 mask = evsel->attr.sample_regs_user; value && mask; mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask);

		if (number < WALK_NR_REGISTERS && load_u64(value, false) != UNKNOWN_REGISTER)
			request->registers[number] = load_u64(value, false);
		value += sizeof(u64);
	}
	if (value)
		request->stack = sample->stack;
}

void stack_reader__read_sample(struct stack_reader *reader, struct interpreted_table *table,
			       const struct evsel *evsel, const struct sample *sample,
			       bool is_prompt, struct readings *readings)
{
	struct interpreted_process *process =
		interpreted_table__get(table, sample->pid, sample->time);
	struct stack_request request = { .tid = sample->tid, .is_prompt = is_prompt };
	struct reading *reading = NULL;

	if (process->state != INTERPRETED_NEVER) {
		stack_request__take_dump(&request, evsel, sample);
		reading = stack_reader__read(reader, process, &request);
	}
	if (reading) {
		reading->ip = sample->ip;
		reading->time = sample->time;
		readings__add(readings, reading);
	}
	interpreted_process__put(process);
}
