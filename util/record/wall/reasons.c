// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/reasons.h"

#include <stdio.h>

#include "format/sideband.h"
#include "host/syscall-name.h"

/* Past these, waits are named without the kernel's frames. The rest of the room is for names. */
#define MAX_REASONS	65536
#define MAX_FRAME_MARKS (MAX_WALL_MARKS / 2)
#define MAX_SYSCALL	1024

void reasons__exit(struct reasons *reasons)
{
	strpool__exit(&reasons->marks);
	strpool__exit(&reasons->all);
	u64map__exit(&reasons->by_cause);
	vec__exit(&reasons->scratch);
}

static u64 mark__start(u32 id)
{
	return WALL_MARKS_START + (u64)id * WALL_MARK_SIZE;
}

/* It is in the middle, since a caller's frame is looked up by the byte before its address. */
static u64 reasons__mark_bytes(struct reasons *reasons, const void *name, size_t size)
{
	return mark__start(strpool__intern(&reasons->marks, name, size)) + WALL_MARK_SIZE / 2;
}

u64 reasons__mark(struct reasons *reasons, const char *name)
{
	return reasons__mark_bytes(reasons, name, strlen(name));
}

void reasons__announce(struct reasons *reasons, const struct evsel *evsel, bool again,
		       struct buf *out)
{
	for (u32 id = again ? 0 : reasons->nr_announced; id < reasons->marks.strings.nr; id++) {
		const struct ksymbol_record mark = { .addr = mark__start(id),
						     .size = WALL_MARK_SIZE,
						     .type = PERF_RECORD_KSYMBOL_TYPE_OOL,
						     .name = strpool__str(&reasons->marks, id) };

		ksymbol_record__encode(&mark, evsel, out);
	}
	reasons->nr_announced = reasons->marks.strings.nr;
}

static void look__name_wait(const struct look *look, const char *state, char *name, size_t size)
{
	/* A process of 32 bits on a kernel of 64 has other numbers for its calls. */
	const char *what = look->is_32bit == (sizeof(long) == sizeof(u32)) ?
				   syscall__name(look->syscall) :
				   NULL;

	if (look->state == 'T' || look->state == 't')
		what = "stopped";
	else if (look->syscall == NO_SYSCALL && look->pc && look->state == 'D')
		what = "page fault";
	if (what)
		snprintf(name, size, "[%s: %s]", state, what);
	else if (look->syscall >= 0 && look->syscall < MAX_SYSCALL)
		snprintf(name, size, "[%s: system call %ld]", state, look->syscall);
	else
		snprintf(name, size, "[%s]", state);
}

u32 reasons__add(struct reasons *reasons, const struct look *look, u64 cause)
{
	enum thread_state state = look->state == 'D' ? STATE_IO : STATE_SLEEPING;
	struct span text = buf__span(&look->kernel_stack), function;
	bool has_room = reasons->all.strings.nr < MAX_REASONS &&
			reasons->marks.strings.nr < MAX_FRAME_MARKS;
	u64_vec *words = &reasons->scratch;
	char name[64];
	u32 id;

	look__name_wait(look, thread_state__name(state), name, sizeof(name));
	words->nr = 0;
	vec__push(words, state);
	vec__push(words, reasons__mark(reasons, name));
	while (has_room && kernel_stack__next(&text, &function))
		vec__push(words, reasons__mark_bytes(reasons, function.data, function.size));
	id = strpool__intern(&reasons->all, words->items, words->nr * sizeof(*words->items));
	if (!cause || reasons->by_cause.nr >= MAX_REASONS)
		return id;
	/* What a look at a short wait may have missed is known better from a longer one. */
	if (!look->is_settled && reasons__find(reasons, cause) != NO_ID)
		return reasons__find(reasons, cause);
	*u64map__slot(&reasons->by_cause, cause) = id;
	return id;
}

u32 reasons__find(const struct reasons *reasons, u64 cause)
{
	return u64map__get(&reasons->by_cause, cause);
}

enum thread_state reasons__unfold(const struct reasons *reasons, u32 id, u64_vec *chain)
{
	struct span words = reasons->all.strings.items[id];

	for (size_t at = sizeof(u64); at < words.size; at += sizeof(u64))
		vec__push(chain, load_u64(words.data + at, false));
	return load_u64(words.data, false);
}
