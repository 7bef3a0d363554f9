// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/early-waits.h"

#include "live/live.h"
#include "profile/walker.h"
#include "record/wall/blocked-sample.h"

struct early_waits {
	struct session session;
	struct live live;
	struct buf records;
	struct evsel evsel; /* of samples with stack dumps */
	struct frame_table table;
	struct walker walker;
	struct look look;
	u64_vec chain;
};

struct early_waits *early_waits__new(const struct stage *stage)
{
	struct early_waits *early = xcalloc(1, sizeof(*early));
	struct error err;
	u64 registers = 0;

	/* It has the events of a recording that is open, so neither can fail. */
	session__open_live(&early->session, stage->layout,
			   &(struct session_options){ .recording.diag = stage->ctx->diag }, &err);
	registers__parse(NULL, &registers, &err);
	live__init(&early->live, &early->session);
	early->evsel.attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	early->evsel.attr.sample_regs_user = registers;
	early->look.clock = CLOCK_MONOTONIC;
	return early;
}

void early_waits__delete(struct early_waits *early)
{
	if (!early)
		return;
	if (early->walker.session)
		walker__exit(&early->walker);
	frame_table__exit(&early->table);
	session__close(&early->session);
	live__exit(&early->live);
	look__exit(&early->look);
	buf__exit(&early->records);
	vec__exit(&early->chain);
	free(early);
}

void early_waits__note(struct early_waits *early, const struct record *record)
{
	if (!early->walker.session && record__tells_of_task(record))
		buf__add(&early->records, record->data, record->size);
}

static void early_waits__unwind(struct early_waits *early, pid_t pid, pid_t tid)
{
	struct walker *walker = &early->walker;
	struct blocked_sample blocked;

	if (!walker->session) {
		live__feed(&early->live, buf__span(&early->records), NULL);
		walker__init(walker, &early->session, &early->table, UNWIND_ROWS,
			     MAX_STACK_DEPTH / 2);
	}
	blocked_sample__init(&blocked, &early->evsel, &early->look);
	blocked.sample.pid = pid;
	blocked.sample.tid = tid;
	blocked.sample.time = early->look.time;
	walker__begin(walker, &blocked.sample, 0);
	walker__walk(walker, &early->evsel, &blocked.sample);
	vec__push(&early->chain, PERF_CONTEXT_USER);
	for (size_t i = 0; i < walker->depth; i++)
		vec__push(&early->chain, walker->steps[i].addr);
	if (walker->end != UNWIND_COMPLETE && walker->end != UNWIND_NOT_TRIED)
		vec__push(&early->chain, CUT_STACK_MARK + walker->end);
}

bool early_waits__read(struct early_waits *early, pid_t pid, pid_t tid, struct sample *sample)
{
	const struct look *look = &early->look;
	enum look_result result = look__take(&early->look, pid, tid, MAX_LOOK_SIZE);

	if (result != LOOK_BLOCKED && result != LOOK_FORBIDDEN)
		return false;
	early->chain.nr = 0;
	if (look->pc)
		early_waits__unwind(early, pid, tid);
	sample->ip = look->pc;
	sample->callchain = (struct words){ (const u8 *)early->chain.items, early->chain.nr };
	return true;
}
