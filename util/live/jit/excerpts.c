// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/excerpts.h"

#include "base/clock.h"
#include "live/jit/find-files.h"
#include "live/jit/search.h"

#define UPKEEP_PERIOD_NS NSEC_PER_SEC
#define MARK_PERIOD_NS	 (15 * NSEC_PER_SEC)
#define LATE_AFTER_NS	 (250 * NSEC_PER_MSEC)
#define SETTLE_RATIO	 64

void jit_excerpts__init(struct jit_excerpts *excerpts, struct processes *table,
			const struct recording *layout, struct diag *diag,
			const struct jit_excerpts_ops *ops, void *ctx)
{
	*excerpts = (struct jit_excerpts){ .ops = ops, .ctx = ctx };
	jit_processes__init(&excerpts->processes, table, layout, diag);
}

/* A process with needs gets excerpts, even empty ones, which keep a reader from the files. */
static void jit_process__begin_needs(struct jit_process *process)
{
	if (!process->needs && process->is_watched)
		process->needs = xcalloc(1, sizeof(*process->needs));
}

void jit_excerpts__start_over(struct jit_excerpts *excerpts)
{
	vec__for_each(process, &excerpts->processes.all) {
		jit_needs__delete((*process)->needs);
		(*process)->needs = NULL;
		jit_process__begin_needs(*process);
	}
}

void jit_excerpts__mark_when_due(struct jit_excerpts *excerpts, struct buf *out)
{
	u64 now = clock__now_ns();

	if (now < excerpts->next_mark)
		return;
	excerpts->next_mark = now + MARK_PERIOD_NS;
	vec__for_each(process, &excerpts->processes.all) {
		if ((*process)->needs)
			jit_needs__drop_excerpts((*process)->needs);
	}
	piece__encode(&(struct piece){ .kind = PIECE_MARK },
		      excerpts->processes.layout->evsels.items, out);
}

void jit_excerpts__exit(struct jit_excerpts *excerpts)
{
	vec__for_each(process, &excerpts->processes.all)
		jit_needs__delete((*process)->needs);
	jit_processes__exit(&excerpts->processes);
	buf__exit(&excerpts->piece);
}

char *jit_process__member(const struct jit_process *process, const struct jit_source *source)
{
	if (source && source->is_dump)
		return xasprintf(JITDUMP_MEMBER_FORMAT, process->pid, source->file.path);
	return xasprintf(PERF_MAP_MEMBER_FORMAT, process->pid);
}

void jit_piece__encode(const struct jit_piece *piece, const struct recording *layout,
		       struct buf *out)
{
	__autofree char *member = jit_process__member(piece->process, piece->source);
	__autofree char *dated = xasprintf(DATED_MEMBER_FORMAT, member, piece->process->born);

	piece__encode(&(struct piece){ .kind = piece->is_head ? PIECE_HEAD : PIECE_MORE,
				       .member = dated,
				       .bytes = piece->bytes },
		      layout->evsels.items, out);
}

/* Returns whether @process has no map yet, and buffers its dump or will write only a map. */
static bool jit_process__names_code_late(const struct jit_process *process, u64 now)
{
	if (process->has_ended || process->map || !process->needs || !process->needs->all.nr)
		return false;
	if (!jit_process__runtime_dump(process))
		return process->maps_at_exit && now > process->born + LATE_AFTER_NS;
	vec__for_each(item, &process->dumps) {
		const struct jit_source *dump = *item;
		bool looks_buffered = !dump->header.len || jit_source__status(dump, true).lags;

		if (looks_buffered && !dump->is_damaged && dump->looked_at == now &&
		    (now > dump->grew_at + LATE_AFTER_NS ||
		     (dump->dump.is_v8 && process->looks > 1)))
			return true;
	}
	return false;
}

static void jit_excerpts__farewell(void *ctx, struct jit_process *process)
{
	struct jit_excerpts *excerpts = ctx;

	if (excerpts->ops->farewell)
		excerpts->ops->farewell(excerpts->ctx, process);
	jit_needs__delete(process->needs);
}

/* An index keeps the code that a child got at its fork, even once the parent has replaced it. */
static void jit_excerpts__settle(struct jit_excerpts *excerpts, u64 horizon)
{
	struct jit_processes *processes = &excerpts->processes;

	vec__for_each(process, &processes->all)
		(*process)->first_fork = UINT64_MAX;
	vec__for_each(item, &processes->all) {
		struct jit_process *parent = (*item)->parent;

		if (parent)
			parent->first_fork = min(parent->first_fork, (*item)->forked);
	}
	vec__for_each(item, &processes->all) {
		jit_process__for_each_source(source, *item) {
			/* The lines of a map have no time but that at which they are first seen. */
			if (!processes->is_sparing || !source->is_frame_dump)
				jit_process__update_source(*item, source, &processes->clock);
			if (code_index__settle(&source->index, min(horizon, (*item)->first_fork),
					       SETTLE_RATIO) &&
			    !source->is_dump)
				jit_process__forget_bytecode(*item);
			if (excerpts->ops->source_settled)
				excerpts->ops->source_settled(excerpts->ctx, *item, source);
		}
	}
}

void jit_excerpts__do_round(struct jit_excerpts *excerpts, enum jit_round kind, u64 now,
			    u64 horizon)
{
	struct jit_processes *processes = &excerpts->processes;
	bool is_upkeep_due = clock__now_ns() >= excerpts->next_upkeep;
	bool thorough = is_upkeep_due || kind != JIT_ROUND_USUAL;

	if (!processes->clock.began)
		processes->clock.began = horizon;
	jit_processes__begin_round(processes, now, kind == JIT_ROUND_LAST);
	vec__for_each(item, &processes->all) {
		struct jit_process *process = *item;
		/* Its files may be the next process's at any moment. */
		bool has_just_ended = process->has_ended && !process->was_served_last;

		if (thorough && process->is_watched && !process->has_ended)
			jit_processes__look_for_map(processes, process);
		if (kind >= JIT_ROUND_CLOSING || process->dumps.nr)
			jit_process__begin_needs(process);
		jit_excerpts__serve(excerpts, process, thorough || has_just_ended);
		excerpts->names_are_late |= jit_process__names_code_late(process, now);
		process->was_served_last = process->has_ended;
	}
	if (!thorough || kind == JIT_ROUND_LAST)
		return;
	jit_processes__forget(processes, horizon, jit_excerpts__farewell, excerpts);
	if (!is_upkeep_due)
		return;
	jit_excerpts__settle(excerpts, horizon);
	excerpts->next_upkeep = clock__now_ns() + UPKEEP_PERIOD_NS;
}

void jit_excerpts__serve_sampled(struct jit_excerpts *excerpts, u64 now)
{
	struct jit_processes *processes = &excerpts->processes;

	if (!processes->has_needs)
		return;
	processes->has_needs = false;
	jit_processes__begin_round(processes, now, false);
	vec__for_each(item, &processes->all) {
		struct jit_process *process = *item;

		if (!process->needs || !process->needs->all.nr)
			continue;
		jit_processes__look_when_due(processes, process, now);
		jit_excerpts__serve(excerpts, process, true);
		jit_needs__drop_all(process->needs);
	}
}

void jit_excerpts__keep_up(struct jit_excerpts *excerpts, u64 now, u64 horizon)
{
	struct jit_processes *processes = &excerpts->processes;

	if (clock__now_ns() < excerpts->next_upkeep)
		return;
	processes->clock.began = processes->clock.began ?: horizon;
	jit_processes__begin_round(processes, now, false);
	jit_processes__forget(processes, horizon, jit_excerpts__farewell, excerpts);
	jit_excerpts__settle(excerpts, horizon);
	excerpts->next_upkeep = clock__now_ns() + UPKEEP_PERIOD_NS;
}
