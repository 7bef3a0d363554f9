// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/needs.h"

#define FUNCTION_ALIGN 4
/* A chain without frame pointers is full of junk. Past this many, only known memory counts. */
#define MAX_UNCHECKED (1 << 15)

void excerpt__forget_functions(struct excerpt *excerpt)
{
	u64map__exit(&excerpt->functions);
	vec__exit(&excerpt->lines);
}

void jit_needs__drop_excerpts(struct jit_needs *needs)
{
	vec__for_each(excerpt, &needs->excerpts)
		excerpt__forget_functions(excerpt);
	vec__exit(&needs->excerpts);
}

void jit_needs__drop_all(struct jit_needs *needs)
{
	vec__exit(&needs->all);
	vec__exit(&needs->fresh);
	u64map__exit(&needs->by_address);
}

void jit_needs__delete(struct jit_needs *needs)
{
	if (!needs)
		return;
	jit_needs__drop_excerpts(needs);
	jit_needs__drop_all(needs);
	free(needs);
}

void jit_needs__drop_met(struct jit_needs *needs)
{
	size_t kept = 0;

	u64map__exit(&needs->by_address);
	vec__for_each(need, &needs->all) {
		if (need->is_met)
			continue;
		*u64map__slot(&needs->by_address, need->address) = kept;
		needs->all.items[kept++] = *need;
	}
	needs->all.nr = kept;
}

static void jit_process__need(struct jit_process *process, u64 address, u64 time)
{
	struct jit_needs *needs = process->needs;
	struct need *need;
	u32 *index;

	if (needs->all.nr >= MAX_UNCHECKED && !range_set__has(&process->executable, address))
		return;
	index = u64map__slot(&needs->by_address, address);
	if (*index == NO_ID) {
		*index = needs->all.nr;
		vec__push(&needs->all, (struct need){ .address = address });
	}
	need = &needs->all.items[*index];
	need->last = max(need->last, time);
	if (!need->is_fresh)
		vec__push(&needs->fresh, *index);
	need->is_fresh = true;
}

/* The call is just before it. But perf names the address itself, where a function may start. */
static void jit_process__need_caller(struct jit_process *process, u64 address, u64 time)
{
	jit_process__need(process, address - 1, time);
	if (address % FUNCTION_ALIGN == 0)
		jit_process__need(process, address, time);
}

static void jit_process__need_chain(struct jit_process *process, struct words chain, bool swap,
				    u64 time)
{
	bool in_user_space = true, is_first = true;

	for (size_t i = 0; i < chain.nr; i++) {
		u64 address = words__get(chain, i, swap);

		if (address == CONTEXT_USER_DEFERRED)
			return; /* what follows is a cookie */
		if (address >= (u64)PERF_CONTEXT_MAX)
			in_user_space = address == PERF_CONTEXT_USER;
		else if (in_user_space && is_first)
			jit_process__need(process, address, time);
		else if (in_user_space)
			jit_process__need_caller(process, address, time);
		is_first = address >= (u64)PERF_CONTEXT_MAX;
	}
}

static void jit_process__need_words(struct jit_process *process, struct span words, size_t width,
				    bool swap, u64 time)
{
	const range_set *code = &process->executable;

	for (size_t at = 0; code->nr && at + width <= words.size; at += width) {
		u64 word = width == sizeof(u32) ? load_u32(words.data + at, swap) :
						  load_u64(words.data + at, swap);

		if (word > code->items->start && range_set__has(code, word))
			jit_process__need_caller(process, word, time);
	}
}

static void jit_process__need_sample(struct jit_process *process, const struct evsel *evsel,
				     const struct record *record, const struct sample *sample,
				     u64 time)
{
	size_t width = sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(u32) : sizeof(u64);
	struct span registers = { sample->user_regs.values,
				  __builtin_popcountll(evsel->attr.sample_regs_user) *
					  sizeof(u64) };

	if (record__cpumode(record) == PERF_RECORD_MISC_USER)
		jit_process__need(process, sample->ip, time);
	jit_process__need_chain(process, sample->callchain, sample->swap, time);
	for (size_t i = 0; i < sample->branches.nr; i++) {
		jit_process__need(process, sample__branch(sample, i).from, time);
		jit_process__need(process, sample__branch(sample, i).to, time);
	}
	if (!process->makes_code)
		return;
	jit_process__need_words(process, sample->stack, width, sample->swap, time);
	if (registers.data)
		jit_process__need_words(process, registers, sizeof(u64), sample->swap, time);
}

void jit_processes__note_needs(struct jit_processes *processes, const struct recording *layout,
			       const struct record *record)
{
	struct jit_process *process;
	const struct evsel *evsel;
	struct sample sample;
	u64 time;

	if (!processes->nr_watched ||
	    (record->type != PERF_RECORD_SAMPLE && record->type != RECORD_CALLCHAIN_DEFERRED))
		return;
	evsel = recording__decode(layout, record, &sample);
	if (!evsel)
		return;
	time = recording__order_key(layout, sample.time) ?: UINT64_MAX;
	process = jit_processes__find(processes, sample.pid, time);
	if (!process || !process->is_watched)
		return;
	processes->has_needs = true;
	if (!process->needs)
		process->needs = xcalloc(1, sizeof(*process->needs));
	if (process->makes_code && processes->fetch_dumps)
		processes->fetch_dumps(processes->ctx);
	if (record->type == PERF_RECORD_SAMPLE)
		jit_process__need_sample(process, evsel, record, &sample, time);
	else
		jit_process__need_chain(process, deferred_record__chain(record), record->swap,
					time);
}
