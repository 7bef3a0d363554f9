// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/stack-reader.h"

#ifdef __aarch64__
#define SP_REGISTER 31
#else
#define SP_REGISTER 7
#endif

#define NR_HINTS 8
/* The frame of an interpreter's loop ends within this many bytes of its anchor. */
#define LOOP_FRAME_SIZE 1024

struct stack_reader {
	struct walk walk;
	struct walk_frame first_try[WALK_MAX_DEPTH];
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

/*
 * Compares the C stack with the sample's dump, as far as the innermost run's native frame. Returns
 * the address from which on they are the same.
 */
static u64 stack_reader__compare_stack(struct stack_reader *reader,
				       const struct stack_request *request)
{
	const struct walk *walk = &reader->walk;
	u64 start = request->registers[SP_REGISTER], anchor = 0;
	size_t size = request->stack.size;
	u8 *now;

	for (u32 i = 0; i < walk->nr && !anchor; i++)
		anchor = walk->frames[i].anchor;
	if (anchor >= start && anchor - start < size)
		size = min(size, anchor - start + LOOP_FRAME_SIZE);
	now = (u8 *)buf__reserve(&reader->stack, size);
	if (!remote__read_now(walk->remote, start, now, size))
		return UINT64_MAX;
	if (!memcmp(now, request->stack.data, size))
		return start;
	while (size && now[size - 1] == request->stack.data[size - 1])
		size--;
	return start + size;
}

static bool walk_frame__is_same_call(const struct walk_frame *a, const struct walk_frame *b)
{
	return a->code == b->code && a->detail == b->detail && a->anchor == b->anchor;
}

/*
 * Frames that were read from a running thread may never have been on its stack together. So they
 * are read again, and only what both walks have is kept. Returns an enum walk_status.
 */
static int stack_reader__walk_again(struct stack_reader *reader,
				    const struct interpreter *interpreter,
				    const struct remote_hints *hints)
{
	struct walk *walk = &reader->walk;
	u32 nr_first = walk->nr, kept = 0;
	int status;

	memcpy(reader->first_try, walk->frames, nr_first * sizeof(*walk->frames));
	/* The registers are those of another instant. */
	memset(walk->registers, 0, sizeof(walk->registers));
	remote__look_again(walk->remote);
	remote__prefetch(walk->remote, hints);
	status = interpreter__walk(interpreter, walk);
	while (kept < min(nr_first, walk->nr)) {
		const struct walk_frame *first = &reader->first_try[nr_first - 1 - kept];
		const struct walk_frame *second = &walk->frames[walk->nr - 1 - kept];

		if (!walk_frame__is_same_call(first, second))
			break;
		kept++;
		if (first->position != second->position)
			break;
	}
	memmove(walk->frames, walk->frames + walk->nr - kept, kept * sizeof(*walk->frames));
	walk->nr = kept;
	interpreter__check(interpreter, walk);
	return status;
}

static struct remote_hints *stack_reader__hints(struct stack_reader *reader, pid_t pid)
{
	typeof(*reader->recent) *recent = &reader->recent[pid % NR_HINTS];

	if (recent->pid != pid)
		recent->hints.nr = 0;
	recent->pid = pid;
	return &recent->hints;
}

struct reading *stack_reader__read(struct stack_reader *reader, struct interpreted_process *process,
				   const struct stack_request *request)
{
	const struct interpreter *interpreter = &process->found.interpreter;
	enum reading_match match = request->is_prompt ? MATCH_ALL : MATCH_NONE;
	struct walk *walk = &reader->walk;
	struct remote_hints *hints;
	struct reading *reading;
	u64 unchanged_from = 0;
	int status;
	u32 nr;

	if (!interpreted_process__prepare(process, walk->remote))
		return NULL;
	hints = stack_reader__hints(reader, process->pid);
	remote__look_at(walk->remote, process->pid);
	remote__prefetch(walk->remote, hints);
	memcpy(walk->registers, request->registers, sizeof(walk->registers));
	status = stack_reader__walk_thread(reader, process, request->tid);
	if (!walk->nr)
		return NULL;
	interpreter__check(interpreter, walk);
	remote__take_hints(walk->remote, hints);

	if (request->stack.size) {
		unchanged_from = stack_reader__compare_stack(reader, request);
		match = unchanged_from == request->registers[SP_REGISTER] ? MATCH_ALL : MATCH_ABOVE;
	}
	/* An interpreter's loop can run for a while without writing to the C stack. */
	if (match != MATCH_ALL || !request->is_prompt) {
		nr = walk->nr;
		status = stack_reader__walk_again(reader, interpreter, hints);
		if (walk->nr != nr)
			match = MATCH_NONE;
	}
	reading = reading__new(process, walk, status);
	if (!reading)
		return NULL;
	reading->tid = request->tid;
	reading->match = match;
	reading->unchanged_from = unchanged_from;
	return reading;
}
