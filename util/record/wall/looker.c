// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/looker.h"

#include "base/clock.h"
#include "profile/walker.h"
#include "record/interpreted/capture.h"
#include "record/sample-encode.h"
#include "record/wall/blocked-sample.h"

/* Each look lengthens the interval to at least this much, which is some ten times its cost. */
#define NS_PER_LOOK	(500 * NSEC_PER_USEC)
#define MAX_INTERVAL_NS (250 * NSEC_PER_MSEC)
/* When no thread has stirred for a while, waking up is all that the recorder does. */
#define QUIET_NS	  (200 * NSEC_PER_MSEC)
#define QUIET_INTERVAL_NS (40 * NSEC_PER_MSEC)

void looker__exit(struct looker *looker)
{
	look__exit(&looker->look);
	buf__exit(&looker->out);
}

/* If so, the sample has the registers that /proc leaves out. */
static bool sample__has_same_stack(const struct sample *at_switch, const struct look *look)
{
	size_t size = min(at_switch->stack.size, look->stack.len);

	return !size || !memcmp(at_switch->stack.data, look->stack.data, size);
}

static void looker__pass_on_stack(struct looker *looker, const struct wall_thread *thread,
				  const struct sample *at_switch)
{
	struct capture *capture = looker->stage->ctx->capture;
	struct blocked_sample blocked;

	blocked_sample__init(&blocked, looker->evsel, &looker->look);
	blocked.sample.pid = thread->pid;
	blocked.sample.tid = thread->tid;
	blocked.sample.cpu = thread->cpu;
	blocked.sample.time = looker->look.time;
	if (at_switch)
		blocked.sample.user_regs = at_switch->user_regs;
	if (capture)
		capture__read_blocked(capture, looker->evsel, &blocked.sample);
	looker->out.len = 0;
	sample__encode(looker->evsel, &blocked.sample, PERF_RECORD_MISC_USER, &looker->out);
	stage__emit(looker->stage, buf__span(&looker->out));
}

static void looker__add_glimpse(struct looker *looker, struct wall_thread *thread,
				enum look_result result, u64 reach)
{
	const struct look *look = &looker->look;
	struct glimpse *glimpse;
	struct sample at_switch;
	struct clues clues = wall_thread__switch_sample(thread, looker->stage, &at_switch);
	u32 reason;

	if (!clues.cause || clues.place != look__place(look) ||
	    !sample__has_same_stack(&at_switch, look))
		clues = (struct clues){ .place = look__place(look) };
	reason = reasons__add(looker->reasons, look, clues);
	/* The sample of the switch has the whole stack. */
	if (thread->switch_sample.len && result == LOOK_FLEETING)
		return;
	glimpse = ledger__add_look(&thread->ledger, look->time, reach);
	glimpse->reason = reason;
	glimpse->clues = clues;
	if (look->stack.len) {
		looker__pass_on_stack(looker, thread, clues.cause ? &at_switch : NULL);
	} else if (result != LOOK_FORBIDDEN) {
		glimpse->has_stack = true;
		if (!look->pc)
			return;
		vec__push(&glimpse->chain, PERF_CONTEXT_USER);
		vec__push(&glimpse->chain, look->pc);
		vec__push(&glimpse->chain, CUT_STACK_MARK + UNWIND_NOT_READ);
	}
	buf__exit(&thread->switch_sample);
}

void looker__look_at(struct looker *looker, struct wall_thread *thread, u64 reach)
{
	const struct perf_event_attr *attr = &looker->evsel->attr;
	struct ledger *ledger = &thread->ledger;
	struct look *look = &looker->look;
	enum look_result result;

	look->clock = attr->clockid;
	result = look__take(look, thread->pid, thread->tid,
			    min(attr->sample_stack_user, MAX_LOOK_SIZE));
	if (result == LOOK_GONE) {
		/* Otherwise its EXIT is on its way. */
		thread->end = ledger->is_in_doubt ? ledger->since : 0;
		return;
	}
	if (ledger->is_in_doubt)
		ledger__end_doubt(ledger, look->time, result != LOOK_RUNS);
	if (look->has_delay && !ledger->knows_delay)
		ledger__note_delay(ledger, look->delay);
	if (result == LOOK_FORBIDDEN)
		looker->forbidden = looker->forbidden ?: thread->pid;
	if (result != LOOK_RUNS)
		looker__add_glimpse(looker, thread, result, reach);
}

static void looker__plan(struct looker *looker, u64 now, size_t nr_looks)
{
	if (nr_looks || looker->nr_applied != looker->threads->nr_applied)
		looker->last_news = now;
	looker->nr_applied = looker->threads->nr_applied;
	looker->interval = max(looker->period, min(nr_looks * NS_PER_LOOK, MAX_INTERVAL_NS));
	if (now - looker->last_news > QUIET_NS)
		looker->interval = max(looker->interval, QUIET_INTERVAL_NS);
	looker->last = now;
	/* A program with a rhythm of its own would otherwise be seen in one phase. */
	looker->next = now + looker->interval / 2 + hash_u64(now) % (looker->interval + 1);
}

void looker__go_round(struct looker *looker, u64 now)
{
	wall_thread_vec *unseen = &looker->threads->unseen;
	u64 reach = looker->last ? now - min(now, looker->last) : 0;
	size_t kept = 0, nr_looks = 0;

	vec__for_each(item, unseen) {
		struct wall_thread *thread = *item;

		if (!thread->end && ledger__wants_look(&thread->ledger)) {
			nr_looks += !!looker->last;
			looker__look_at(looker, thread, reach);
		}
		thread->is_listed = !thread->end && ledger__wants_look(&thread->ledger);
		if (thread->is_listed)
			unseen->items[kept++] = thread;
	}
	unseen->nr = kept;
	looker__plan(looker, now, nr_looks);
}
