// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/reasons.h"

#include <stdio.h>

#include "format/sideband.h"
#include "host/syscall-name.h"

/* Past these, waits are named without the kernel's frames. The rest of the room is for names. */
#define MAX_REASONS	65536
#define MAX_FRAME_MARKS (MAX_WALL_MARKS / 2)
#define MAX_CLUES	65536
#define MAX_SYSCALL	1024

void reasons__exit(struct reasons *reasons)
{
	strpool__exit(&reasons->marks);
	strpool__exit(&reasons->all);
	u64map__exit(&reasons->by_clue);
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

static u32 reasons__intern(struct reasons *reasons, const struct look *look, bool with_frames)
{
	enum thread_state state = look->state == 'D' ? STATE_IO : STATE_SLEEPING;
	struct span text = buf__span(&look->kernel_stack), function;
	u64_vec *words = &reasons->scratch;
	char name[64];

	look__name_wait(look, thread_state__name(state), name, sizeof(name));
	with_frames &= reasons->all.strings.nr < MAX_REASONS &&
		       reasons->marks.strings.nr < MAX_FRAME_MARKS;
	words->nr = 0;
	vec__push(words, state);
	vec__push(words, reasons__mark(reasons, name));
	while (with_frames && kernel_stack__next(&text, &function))
		vec__push(words, reasons__mark_bytes(reasons, function.data, function.size));
	return strpool__intern(&reasons->all, words->items, words->nr * sizeof(*words->items));
}

u32 reasons__add(struct reasons *reasons, const struct look *look, struct clues clues)
{
	u32 id = reasons__intern(reasons, look, true);

	if (reasons->by_clue.nr >= MAX_CLUES)
		u64map__exit(&reasons->by_clue);
	if (clues.cause && look->is_settled)
		*u64map__slot(&reasons->by_clue, clues.cause) = id;
	if (clues.place && (look->state || u64map__get(&reasons->by_clue, clues.place) == NO_ID))
		*u64map__slot(&reasons->by_clue, clues.place) =
			reasons__intern(reasons, look, false);
	return look->state ? id : NO_ID;
}

u32 reasons__find(const struct reasons *reasons, struct clues clues)
{
	u32 id = u64map__get(&reasons->by_clue, clues.cause);

	return id != NO_ID ? id : u64map__get(&reasons->by_clue, clues.place);
}

enum thread_state reasons__unfold(const struct reasons *reasons, u32 id, u64_vec *chain)
{
	struct span words = reasons->all.strings.items[id];

	for (size_t at = sizeof(u64); at < words.size; at += sizeof(u64))
		vec__push(chain, load_u64(words.data + at, false));
	return load_u64(words.data, false);
}
