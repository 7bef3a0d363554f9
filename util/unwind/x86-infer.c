// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/x86-infer.h"

#include "base/hash.h"
#include "unwind/unwind.h"
#include "unwind/x86-trace.h"

#define WORD		8
#define STACK_ALIGNMENT 16

/* How many instructions are followed for one row, and how many forks are kept for later. */
#define BUDGET	    32768
#define MAX_PENDING 256
/* How many instructions an entry has after its call, to end the thread. */
#define MAX_FAREWELL 8
/* How many instructions may come before the first that takes stack. */
#define MAX_PREAMBLE 32

static const u8 dwarf_numbers[X86_NR_REGS] = {
	0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15
};

struct path {
	u64 offset;
	struct x86_trace trace;
	bool has_called, is_misaligned;
	struct traced sp_at_call; /* the latest */
};

struct search {
	const struct x86_stop *stop;
	/* Any call may be one that never returns, so the paths that cross fewest come first. */
	VEC(struct path) forks, after_calls;
	size_t next_after_call;
	struct u64map seen;
	size_t budget;
	/* The first computed jump: what the goal is reached through, if no path comes to it. */
	struct path at_switch;
	bool has_switch;
	u64 goal; /* an offset, or UINT64_MAX for a return */
};

static bool x86_stop__has_bounds(const struct x86_stop *stop)
{
	return stop->start != stop->end;
}

static bool x86_stop__read(const struct x86_stop *stop, u64 offset, struct x86_effect *effect)
{
	u8 code[X86_MAX_LENGTH];
	ssize_t got = dso__read(stop->dso, offset, code, sizeof(code));

	return x86_effect__read(effect, (struct span){ code, max(got, 0) });
}

static void search__start(struct search *search, u64 offset, u64 goal)
{
	struct path *path;

	search->forks.nr = search->after_calls.nr = search->next_after_call = 0;
	u64map__exit(&search->seen);
	search->goal = goal;
	search->has_switch = false;
	path = vec__add(&search->forks);
	*path = (struct path){ .offset = offset };
	x86_trace__init(&path->trace);
}

/* The way to a return is mostly forwards, and that to a place in the function mostly straight on.
 */
static void search__fork(struct search *search, struct path *path, s32 distance)
{
	bool take = distance > 0 && path->offset + distance <= search->goal;

	if (search->forks.nr < MAX_PENDING) {
		vec__push(&search->forks, *path);
		search->forks.items[search->forks.nr - 1].offset += take ? 0 : distance;
	}
	path->offset += take ? distance : 0;
}

/*
 * The stack is aligned at every call, as it was at the call of this function. A path that has run
 * on from a call that never returns, and into the next function, comes out a word short of that.
 */
static void path__note_call(struct path *path, struct traced sp)
{
	path->is_misaligned |= path->has_called && traced__compares_to(path->sp_at_call, sp) &&
			       traced__distance(path->sp_at_call, sp) % STACK_ALIGNMENT;
	path->has_called = true;
	path->sp_at_call = sp;
}

static void search__put_off(struct search *search, struct path *path)
{
	path__note_call(path, path->trace.regs[X86_SP]);
	if (search->after_calls.nr - search->next_after_call < MAX_PENDING)
		vec__push(&search->after_calls, *path);
}

/* After an epilogue, a computed jump is a call of another function in place of a return. */
static bool path__has_left_frame(const struct path *path)
{
	struct traced sp = path->trace.regs[X86_SP];

	return traced__is_near(sp, X86_SP) ? sp.offset > 0 : traced__is_near(sp, X86_BP);
}

/* For a path from the start. Without a frame, such a jump is more likely to leave the function. */
static void search__note_switch(struct search *search, const struct path *path)
{
	if (search->has_switch ||
	    traced__equals(path->trace.regs[X86_SP], (struct traced){ .base = X86_SP }))
		return;
	search->at_switch = *path;
	search->has_switch = true;
}

/* Returns whether @path comes to the goal. */
static bool search__follow(struct search *search, struct path *path)
{
	const struct x86_stop *stop = search->stop;
	struct x86_effect effect;

	while (path->offset != search->goal) {
		if (!search->budget || !u64map__add(&search->seen, path->offset) ||
		    !x86_stop__read(stop, path->offset, &effect))
			return false;
		search->budget--;
		path->offset += effect.length;
		x86_trace__apply(&path->trace, &effect);
		switch (effect.action) {
		case X86_BRANCH:
			search__fork(search, path, effect.amount);
			break;
		case X86_JUMP:
			path->offset += effect.amount;
			break;
		case X86_CALL:
			if (path->offset == search->goal)
				return true;
			if (!x86_stop__has_bounds(stop) || path->offset != stop->end)
				search__put_off(search, path);
			return false;
		case X86_COMPUTED_JUMP:
			search__note_switch(search, path);
			return search->goal == UINT64_MAX && path__has_left_frame(path);
		case X86_RETURN:
			return search->goal == UINT64_MAX;
		case X86_TRAP:
			return false;
		default:
			break;
		}
	}
	return true;
}

/* Finds the next of the paths that come to the goal. */
static bool search__next(struct search *search, struct path *path)
{
	do {
		if (search->forks.nr)
			*path = search->forks.items[--search->forks.nr];
		else if (search->next_after_call < search->after_calls.nr)
			*path = search->after_calls.items[search->next_after_call++];
		else
			return false;
	} while (!search__follow(search, path));
	return true;
}

static struct rule traced__to_rule(struct traced value)
{
	if (value.base >= TRACED_UNKNOWN || value.loads > 1 ||
	    value.addend != (int16_t)value.addend)
		return (struct rule){ .kind = RULE_UNDEFINED };
	return (struct rule){ .kind = value.loads ? RULE_MEMORY : RULE_VALUE,
			      .base = dwarf_numbers[value.base],
			      .offset = value.offset,
			      .addend = (int16_t)value.addend };
}

static bool cfi_row__fill(struct cfi_row *row, struct traced cfa, struct rule fp)
{
	struct rule rule = traced__to_rule(cfa);

	if (rule.kind == RULE_UNDEFINED || (traced__is_near(cfa, X86_SP) && cfa.offset < WORD))
		return false;
	row->cfa = rule;
	row->sp = (struct rule){ .kind = RULE_VALUE, .base = BASE_CFA };
	row->ra = (struct rule){ .kind = RULE_MEMORY, .base = BASE_CFA, .offset = -WORD };
	row->fp = fp.addend ? (struct rule){ .kind = RULE_UNDEFINED } : fp;
	return true;
}

/* For a trace that has come to a return: where the caller's rbp came from. */
static struct rule x86_trace__find_restored_fp(const struct x86_trace *trace, struct traced cfa)
{
	struct traced fp = trace->regs[X86_BP], slot = fp;

	if (traced__equals(fp, (struct traced){ .base = X86_BP }))
		return (struct rule){ .kind = RULE_SAME };
	slot.loads -= !!slot.loads;
	if (!fp.loads || !traced__compares_to(cfa, slot) || (fp.loads == 1 && fp.addend))
		return traced__to_rule(fp);
	return (struct rule){ .kind = RULE_MEMORY,
			      .base = BASE_CFA,
			      .offset = (s32)traced__distance(cfa, slot) };
}

static bool search__run_to_return(struct search *search, struct cfi_row *row)
{
	const struct x86_stop *stop = search->stop;
	struct path path;

	if (stop->is_return && x86_stop__has_bounds(stop) && stop->offset == stop->end)
		return false;
	search__start(search, stop->offset, UINT64_MAX);
	if (stop->is_return)
		path__note_call(search->forks.items, (struct traced){ .base = X86_SP });
	while (search__next(search, &path)) {
		struct traced cfa = traced__plus(path.trace.regs[X86_SP], WORD);
		bool is_inside = !stop->bounds_are_guessed && path.offset > stop->start &&
				 path.offset <= stop->end;

		path__note_call(&path, cfa);
		if ((is_inside || !path.is_misaligned) &&
		    cfi_row__fill(row, cfa, x86_trace__find_restored_fp(&path.trace, cfa)))
			return true;
	}
	return false;
}

/* For a trace from the function's start: where the caller's rbp is. */
static struct rule x86_trace__find_saved_fp(const struct x86_trace *trace)
{
	const struct traced fp = { .base = X86_BP };

	for (size_t i = 0; i < trace->nr_stores; i++) {
		const struct traced_store *store = &trace->stores[i];

		if (traced__equals(store->value, fp) && traced__is_near(store->addr, X86_SP))
			return (struct rule){ .kind = RULE_MEMORY,
					      .base = BASE_CFA,
					      .offset = traced__plus(store->addr, -WORD).offset };
	}
	return (struct rule){ .kind = traced__equals(trace->regs[X86_BP], fp) ? RULE_SAME :
										RULE_UNDEFINED };
}

/* And what still tells where the stack pointer was at the start. */
static struct traced x86_trace__find_cfa(const struct x86_trace *trace, struct rule saved_fp)
{
	static const u8 keepers[] = { X86_SP, X86_BP, 3, 12, 13, 14, 15 };
	struct traced fp = trace->regs[X86_BP], sp = trace->regs[X86_SP];
	bool has_record = saved_fp.kind == RULE_MEMORY && traced__is_near(fp, X86_SP) &&
			  fp.offset - WORD == saved_fp.offset;

	for (size_t i = has_record; i < ARRAY_SIZE(keepers); i++) {
		if (traced__is_near(trace->regs[keepers[i]], X86_SP))
			return traced__plus((struct traced){ .base = keepers[i] },
					    WORD - (s64)trace->regs[keepers[i]].offset);
	}
	for (size_t i = 0; i < trace->nr_stores; i++) {
		const struct traced_store *store = &trace->stores[i];

		if (traced__is_near(store->value, X86_SP) && traced__compares_to(sp, store->addr))
			return traced__plus(
				(struct traced){ .base = X86_SP,
						 .loads = 1,
						 .offset = (s32)traced__distance(sp, store->addr) },
				WORD - (s64)store->value.offset);
	}
	return (struct traced){ .base = TRACED_UNKNOWN };
}

static bool search__run_from_start(struct search *search, struct cfi_row *row)
{
	const struct x86_stop *stop = search->stop;
	struct rule saved_fp;
	struct traced cfa;
	struct path path;

	search__start(search, stop->start, stop->offset);
	if (!search__next(search, &path)) {
		if (!search->has_switch)
			return false;
		path = search->at_switch;
	}
	saved_fp = x86_trace__find_saved_fp(&path.trace);
	cfa = x86_trace__find_cfa(&path.trace, saved_fp);
	/* A start that was guessed too late shows as a frame that leaves a call misaligned. */
	if (stop->bounds_are_guessed && traced__is_near(cfa, X86_SP) &&
	    (stop->is_return ? cfa.offset % STACK_ALIGNMENT : cfa.offset == WORD))
		return false;
	return cfi_row__fill(row, cfa, saved_fp);
}

bool x86_stop__infer_row(const struct x86_stop *stop, struct cfi_row *row)
{
	struct search search = { .stop = stop, .budget = BUDGET };
	bool found = search__run_to_return(&search, row);

	search.budget = BUDGET;
	if (!found && x86_stop__has_bounds(stop))
		found = search__run_from_start(&search, row);
	vec__exit(&search.forks);
	vec__exit(&search.after_calls);
	u64map__exit(&search.seen);
	return found;
}

bool x86_stop__has_prologue(const struct x86_stop *stop)
{
	struct x86_effect effect;
	u64 offset = stop->start;

	for (int i = 0;
	     i < MAX_PREAMBLE && offset < stop->end && x86_stop__read(stop, offset, &effect); i++) {
		if (x86_effect__takes_stack(&effect))
			return true;
		offset += effect.length;
	}
	return false;
}

bool x86_stop__may_be_entry(const struct x86_stop *stop)
{
	/* and $-16,%rsp; call: how a program without CFI starts. */
	static const char start[] = "\x48\x83\xe4\xf0\xe8";
	/* mov $SYS_exit,%eax; syscall */
	static const char exit_thread[] = "\xb8\x3c\x00\x00\x00\x0f\x05";
	const struct unwind_place place = { .dso = stop->dso, .offset = stop->offset };
	struct x86_effect effect;
	s64 ahead = 0;

	for (int i = 0; i < MAX_FAREWELL && x86_stop__read(stop, stop->offset + ahead, &effect);
	     i++) {
		if (effect.action == X86_TRAP ||
		    unwind_place__has_code(&place, ahead, exit_thread, sizeof(exit_thread) - 1))
			return true;
		if (effect.action > X86_CALL)
			break;
		ahead += effect.length;
	}
	return unwind_place__has_code(&place, -(s64)(sizeof(start) - 1 + sizeof(s32)), start,
				      sizeof(start) - 1);
}
