// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-keeper.h"

#include "base/clock.h"
#include "live/jit/excerpts.h"
#include "live/jit/trim.h"
#include "record/jit-leftovers.h"
#include "record/member-spool.h"
#include "record/slice.h"
#include "runtime/launch.h"

#define MAX_WHOLE_SIZE (256 << 20)
#define COPY_STEP      (1 << 20)
/* Past these, the files of ended processes are removed before their slice is complete. */
#define MAX_LEFTOVER_SIZE (64 << 20)
#define MAX_LEFTOVERS	  4096
/* Where no whole copy is kept, a file is trimmed from this size on. */
#define MIN_TRIMMED_SIZE (4 << 20)
/* A runtime's helpers, and what a script has just killed, outlive the command by an instant. */
#define LINGER_NS (300 * NSEC_PER_MSEC)

struct jit_keeper {
	const struct stage_context *ctx;
	struct jit_excerpts excerpts;
	struct jit_leftovers leftovers;
	struct member_spool spool;
	struct buf records; /* for a pipe */
	bool is_pipe, said_late;
	bool is_long_run; /* it has slices, or keeps only its end */
	bool has_failed;  /* some names are in no slice, so all files stay */
	u64 whole_size;	  /* of the copies so far */
};

struct jit_keeper *jit_keeper__new(const struct stage_context *ctx)
{
	struct jit_keeper *keeper = xcalloc(1, sizeof(*keeper));

	keeper->ctx = ctx;
	keeper->is_long_run =
		ctx->options->overwrite || switch_options__any(&ctx->options->switch_output);
	keeper->spool.output = ctx->options->output;
	return keeper;
}

void jit_keeper__delete(struct jit_keeper *keeper)
{
	if (!keeper)
		return;
	jit_excerpts__exit(&keeper->excerpts);
	jit_leftovers__exit(&keeper->leftovers);
	member_spool__exit(&keeper->spool);
	buf__exit(&keeper->records);
	free(keeper);
}

static bool jit_keeper__tidies(const struct jit_keeper *keeper)
{
	const struct record_options *options = keeper->ctx->options;

	return options->jit && !options->keep_jit_files && !keeper->has_failed &&
	       !keeper->spool.error;
}

/* Returns whether --jit made @process write its files, and the user did not ask for them. */
static bool jit_keeper__owns_files(const struct jit_keeper *keeper,
				   const struct jit_process *process)
{
	runtime_set users_own;

	if (!jit_keeper__tidies(keeper) || !process->is_of_command || process->wanted.all)
		return false;
	users_own = keeper->ctx->options->jit->users_own;
	return !(process->runtime == NO_RUNTIME ? users_own :
						  users_own & runtime_set__of(process->runtime));
}

static void jit_keeper__spool(struct jit_keeper *keeper, const struct jit_process *process,
			      const char *name, u64 tag, bool is_head, struct span bytes)
{
	member_spool__add(&keeper->spool, &(struct member_id){ name, process->pid, process->born },
			  tag, is_head, bytes);
}

static void jit_keeper__take_piece(void *ctx, const struct jit_piece *piece)
{
	struct jit_keeper *keeper = ctx;
	__autofree char *name = NULL;

	if (keeper->is_pipe) {
		jit_piece__encode(piece, keeper->excerpts.processes.layout, &keeper->records);
		return;
	}
	name = jit_process__member(piece->process, piece->source);
	jit_keeper__spool(keeper, piece->process, name,
			  piece->is_inheritable ? piece->source->id : 0, piece->is_head,
			  piece->bytes);
}

static void jit_keeper__trim(void *ctx, const struct jit_process *process,
			     struct jit_source *source)
{
	struct jit_keeper *keeper = ctx;
	const struct stat *st = &source->file.st;
	int ret;

	if (st->st_size < (keeper->is_long_run ? MIN_TRIMMED_SIZE : MAX_WHOLE_SIZE) ||
	    st->st_nlink > 1 || source->is_foreign || !jit_keeper__owns_files(keeper, process))
		return;
	ret = jit_source__trim(source);
	if (ret)
		diag__note(
			keeper->ctx->diag,
			"%s: cannot free the space of replaced code: %s; it grows until its process ends",
			source->file.path, strerror(-ret));
}

/* Puts a whole copy in the place of the excerpts. */
static void jit_keeper__copy_whole(struct jit_keeper *keeper, const struct jit_process *process,
				   struct jit_source *source)
{
	__autofree char *name = jit_process__member(process, source);
	u64 size = source->file.st.st_size, copied = 0;
	struct buf step = { 0 };

	if (keeper->is_long_run || !source->is_intact || keeper->whole_size + size > MAX_WHOLE_SIZE)
		return;
	do {
		step.len = 0;
		copied += followed_file__read(&source->file, copied, min(size - copied, COPY_STEP),
					      &step);
		jit_keeper__spool(keeper, process, name, ~source->id, false, buf__span(&step));
	} while (step.len && copied < size);
	member_spool__drop(&keeper->spool,
			   copied == size && !keeper->spool.error ? source->id : ~source->id);
	keeper->whole_size += size;
	followed_file__rest(&source->file);
	buf__exit(&step);
}

/* Adds what the slice has to say about @process besides its excerpts. */
static void jit_keeper__close_members(struct jit_keeper *keeper, const struct jit_process *process)
{
	__autofree char *map = jit_process__member(process, NULL);

	if (!process->is_watched || keeper->is_pipe)
		return;
	member_spool__note_process(&keeper->spool, process->pid, process->born);
	jit_process__for_each_source(source, process) {
		__autofree char *name = jit_process__member(process, source);
		__autofree char *mark = xasprintf(GROWING_MEMBER_FORMAT, name);

		jit_process__update_source(process, source, &keeper->excerpts.processes.clock);
		diag__debug(keeper->ctx->diag,
			    "%s: %zu functions are indexed, of %" PRIu64 " bytes",
			    source->file.path, source->index.settled.nr + source->index.recent.nr,
			    source->indexed);
		jit_keeper__copy_whole(keeper, process, source);
		if (source->is_dump && !process->has_ended && process->map)
			jit_keeper__spool(keeper, process, mark, 0, true, (struct span){ 0 });
	}
	/* An empty map keeps out that of a later process with this pid. */
	if (!process->map && process->has_ended && (process->dumps.nr || process->root))
		jit_keeper__spool(keeper, process, map, 0, true, (struct span){ 0 });
}

static void jit_keeper__farewell(void *ctx, struct jit_process *process)
{
	struct jit_keeper *keeper = ctx;

	jit_keeper__close_members(keeper, process);
	if (jit_keeper__owns_files(keeper, process))
		jit_leftovers__add(&keeper->leftovers, process);
}

void jit_keeper__start(struct jit_keeper *keeper, const struct recording *layout)
{
	static const struct jit_excerpts_ops ops = {
		.take_piece = jit_keeper__take_piece,
		.source_settled = jit_keeper__trim,
		.farewell = jit_keeper__farewell,
	};
	const struct stage_context *ctx = keeper->ctx;

	jit_excerpts__init(&keeper->excerpts, ctx->processes, layout, ctx->diag, &ops, keeper);
	keeper->excerpts.processes.knows_runtimes = jit_keeper__tidies(keeper);
}

void jit_keeper__note_task(struct jit_keeper *keeper, const struct record *record)
{
	jit_processes__note(&keeper->excerpts.processes, record);
}

void jit_keeper__note_sample(struct jit_keeper *keeper, const struct recording *layout,
			     const struct record *record)
{
	jit_processes__note_needs(&keeper->excerpts.processes, layout, record);
}

static void jit_keeper__remove_leftovers(struct jit_keeper *keeper)
{
	if (jit_keeper__tidies(keeper))
		jit_leftovers__remove(&keeper->leftovers, &keeper->excerpts.processes, 0);
}

void jit_keeper__begin_slice(struct jit_keeper *keeper, struct slice *slice)
{
	keeper->is_pipe = slice->file.pipe;
	keeper->excerpts.processes.knows_runtimes |= keeper->is_pipe;
	jit_keeper__remove_leftovers(keeper);
	member_spool__exit(&keeper->spool);
	jit_excerpts__start_over(&keeper->excerpts);
	if (!keeper->is_pipe)
		return;
	/* The first mark tells the reader that it need not look for the files. */
	keeper->records.len = 0;
	jit_excerpts__mark_when_due(&keeper->excerpts, &keeper->records);
	writer__write_plain(&slice->writer, keeper->records.data, keeper->records.len);
}

static void jit_keeper__do_round(struct jit_keeper *keeper, enum jit_round kind)
{
	keeper->records.len = 0;
	jit_excerpts__do_round(&keeper->excerpts, kind, keeper->ctx->now, keeper->ctx->horizon);
}

struct span jit_keeper__end_round(struct jit_keeper *keeper)
{
	jit_keeper__do_round(keeper, JIT_ROUND_USUAL);
	if (keeper->is_pipe)
		jit_excerpts__mark_when_due(&keeper->excerpts, &keeper->records);
	if (keeper->is_pipe && keeper->excerpts.names_are_late && !keeper->said_late) {
		piece__encode(&(struct piece){ .kind = PIECE_LATE },
			      evlist__first_evsel(keeper->ctx->events), &keeper->records);
		keeper->said_late = true;
	}
	if (keeper->leftovers.size > MAX_LEFTOVER_SIZE || keeper->leftovers.nr_new > MAX_LEFTOVERS)
		jit_keeper__remove_leftovers(keeper);
	return buf__span(&keeper->records);
}

struct span jit_keeper__end_slice(struct jit_keeper *keeper, struct slice *slice)
{
	jit_keeper__do_round(keeper, keeper->ctx->ending ? JIT_ROUND_LAST : JIT_ROUND_CLOSING);
	vec__for_each(process, &keeper->excerpts.processes.all)
		jit_keeper__close_members(keeper, *process);
	if (slice)
		member_spool__lend(&keeper->spool, slice);
	if (keeper->spool.error)
		diag__warn(
			keeper->ctx->diag,
			"%s: cannot keep the names of all JIT code in it: %s; make room beside it, and keep the jitdumps and perf maps",
			keeper->spool.output, strerror(-keeper->spool.error));
	keeper->has_failed |= !slice || keeper->spool.error;
	return buf__span(&keeper->records);
}

/*
 * A pipe's reader may be a perf that needs the files. So with a pipe they stay, except those that
 * jit_keeper__end_round() has removed because there were too many.
 */
void jit_keeper__complete(struct jit_keeper *keeper)
{
	if (keeper->is_pipe || !jit_keeper__tidies(keeper))
		return;
	vec__for_each(process, &keeper->excerpts.processes.all) {
		if (jit_keeper__owns_files(keeper, *process))
			jit_leftovers__add(&keeper->leftovers, *process);
	}
	jit_leftovers__remove(&keeper->leftovers, NULL, clock__now_ns() + LINGER_NS);
}
