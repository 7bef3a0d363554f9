// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/wall.h"

#include <limits.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "host/process.h"
#include "record/wall/charges.h"
#include "record/wall/looker.h"

/* Ledgers are settled this often; and less often with each thread whose delay has to be read. */
#define MIN_SETTLE_NS  (100 * NSEC_PER_MSEC)
#define MAX_SETTLE_NS  (STRAGGLER_NS / 2)
#define NS_PER_READING NSEC_PER_MSEC
/* A long wait is written in pieces of at most this. Somebody may be watching a pipe, or top. */
#define FILE_PIECE_NS (5 * NSEC_PER_SEC)
#define LIVE_PIECE_NS (400 * NSEC_PER_MSEC)
/* Time that no glimpse has turned up for in so many intervals goes without a stack. */
#define PATIENT_INTERVALS 10
/* The kernel limits the samples of switches for each thread, and this does so for all. */
#define NS_PER_SWITCH_SAMPLE (500 * NSEC_PER_USEC)
#define SWITCH_BURST_NS	     (100 * NSEC_PER_MSEC)

struct wall {
	const struct stage_context *ctx;
	struct event *clock, *switches;
	struct wall_threads threads;
	struct reasons reasons;
	struct looker looker;
	struct charges charges;
	struct evsel output;

	bool is_counting; /* the time up to the threads' is part of the recording */
	bool is_turning;  /* that has just changed, and the ledgers do not know yet */
	bool has_gap;	  /* records may have been lost since the last settlement */
	bool is_settled;
	u64 next_settlement;
	u64 losses;
	u64 switches_paid_until; /* in the future while there have been too many samples of them */
	u64 nr_switch_samples;
	struct buf out;
};

struct wall *wall__new(const struct stage_context *ctx)
{
	struct wall *wall = xcalloc(1, sizeof(*wall));

	wall->ctx = ctx;
	return wall;
}

void wall__delete(struct wall *wall)
{
	if (!wall)
		return;
	charges__exit(&wall->charges);
	looker__exit(&wall->looker);
	reasons__exit(&wall->reasons);
	wall_threads__exit(&wall->threads);
	buf__exit(&wall->out);
	free(wall);
}

void wall__start(struct wall *wall, const struct stage *source, struct event *clock,
		 struct event *switches)
{
	const struct perf_event_attr *attr = &clock->evsel.attr;
	const struct target *target = wall->ctx->target;

	wall->clock = clock;
	wall->switches = switches;
	wall->is_counting = clock->is_on = attr->enable_on_exec;
	if (switches)
		switches->is_on = clock->is_on;
	wall->threads.time = evsel__now(&clock->evsel);
	wall->looker = (struct looker){
		.stage = source,
		.evsel = &source->layout->evsels.items[clock->evsel.index],
		.threads = &wall->threads,
		.reasons = &wall->reasons,
		.period =
			attr->freq ? NSEC_PER_SEC / max(attr->sample_freq, 1) : attr->sample_period,
	};
	for (size_t i = 0; target->attached && i < target->threads.nr; i++)
		wall_threads__add_running(&wall->threads, target->threads.items[i].pid,
					  target->threads.items[i].tid);
	/* With slack, the kernel would wake us together with the very threads that we want asleep.
	 */
	prctl(PR_SET_TIMERSLACK, 1);
}

bool wall__note(struct wall *wall, const struct record *record)
{
	const struct stage *stage = wall->looker.stage;

	if (wall->switches && stage__is_sample_of(stage, record, wall->switches)) {
		wall_threads__note_switch_sample(&wall->threads, stage, record);
		return false;
	}
	if (record_type__is_switch(record->type) || record__tells_of_task(record))
		wall_threads__note(&wall->threads, stage, record);
	return !record_type__is_switch(record->type) || wall->ctx->options->switch_events;
}

static void wall__ration_switch_samples(struct wall *wall, u64 now)
{
	u64 nr = wall->threads.nr_switch_samples - wall->nr_switch_samples;
	u64 *paid = &wall->switches_paid_until;

	wall->nr_switch_samples += nr;
	*paid = max(*paid, now) + nr * NS_PER_SWITCH_SAMPLE;
	if (*paid > now + SWITCH_BURST_NS && wall->switches->is_on)
		event__enable(wall->switches, false);
	else if (*paid == now && !wall->switches->is_on && wall->clock->is_on)
		event__enable(wall->switches, true);
}

/* A snapshot may have no records of switches, so every thread could be blocked by now. */
static void wall__look_at_unshown(struct wall *wall)
{
	vec__for_each(thread, &wall->threads.all) {
		if ((*thread)->is_shown || (*thread)->end)
			continue;
		(*thread)->ledger.is_in_doubt = true;
		looker__look_at(&wall->looker, *thread, 0);
	}
}

void wall__follow_threads(struct wall *wall)
{
	const struct stage_context *ctx = wall->ctx;
	u64 now = ctx->now;

	wall->is_turning = wall->clock->is_on != wall->is_counting;
	wall_threads__apply(&wall->threads, wall->looker.stage,
			    wall->is_turning ? min(now, wall->clock->switched_at) : now);
	if (wall->losses != ctx->losses + ctx->overflows) {
		wall->losses = ctx->losses + ctx->overflows;
		wall->has_gap = true;
		wall_threads__doubt(&wall->threads);
	}
	/* A thread whose end was lost has to be found out before it is charged. */
	if (wall->has_gap && now >= wall->next_settlement)
		wall->looker.next = 0;
	if (wall->switches)
		wall__ration_switch_samples(wall, now);
	if (ctx->options->snapshot)
		wall__look_at_unshown(wall);
	else if (wall->is_turning || (wall->is_counting && now >= wall->looker.next))
		looker__go_round(&wall->looker, now);
}

int wall__patience(const struct wall *wall)
{
	u64 now = evsel__now(&wall->clock->evsel), next = wall->looker.next;

	if (wall->clock->is_on != wall->is_counting)
		return 0;
	if (wall->ctx->options->snapshot)
		return 1;
	if (!wall->is_counting)
		return INT_MAX;
	return next <= now ? 0 : (int)min((next - now) / NSEC_PER_MSEC + 1, INT_MAX);
}

void wall__start_charging(struct wall *wall, const struct evsel *evsel)
{
	wall->output = *evsel;
	wall->charges = (struct charges){ .evsel = &wall->output, .reasons = &wall->reasons };
}

static void wall__show(struct wall *wall, struct wall_thread *thread, const struct glimpse *glimpse,
		       enum activity activity)
{
	thread->is_shown = true;
	wall->charges.thread = thread;
	charges__add(&wall->charges, glimpse, activity,
		     glimpse ? glimpse->time : wall->threads.time, 1);
}

void wall__add_stack(struct wall *wall, const struct sample *sample, u16 misc, bool is_running)
{
	struct wall_thread *thread = wall_threads__find(&wall->threads, sample->tid);
	struct glimpse *glimpse;

	if (!thread || thread->is_closed || thread->is_shown)
		return;
	glimpse = is_running ? ledger__add_sample(&thread->ledger, sample->time) :
			       ledger__find(&thread->ledger, sample->time);
	if (!glimpse)
		return;
	glimpse->has_stack = true;
	glimpse->misc = misc;
	glimpse->ip = sample->ip;
	glimpse->cpu = sample->cpu;
	for (size_t i = 0; i < sample->callchain.nr; i++)
		vec__push(&glimpse->chain, words__get(sample->callchain, i, false));
	if (wall->ctx->options->snapshot)
		wall__show(wall, thread, glimpse, is_running ? ACTIVITY_RUNNING : ACTIVITY_BLOCKED);
}

struct span wall__describe(struct wall *wall)
{
	wall->out.len = 0;
	reasons__announce(&wall->reasons, &wall->output, true, &wall->out);
	return buf__span(&wall->out);
}

/* Returns what has been charged, after the names of its marks. */
static struct span wall__take_charges(struct wall *wall)
{
	struct buf *samples = &wall->charges.samples;

	wall->out.len = 0;
	reasons__announce(&wall->reasons, &wall->output, false, &wall->out);
	buf__add(&wall->out, samples->data, samples->len);
	samples->len = 0;
	return buf__span(&wall->out);
}

static void charge_nothing(void *ctx __maybe_unused, const struct glimpse *glimpse __maybe_unused,
			   enum activity activity __maybe_unused, u64 time __maybe_unused,
			   u64 length __maybe_unused)
{
}

/* Returns whether it had to be read. */
static bool wall__settle_thread(struct wall *wall, struct wall_thread *thread,
				struct settlement settlement)
{
	bool needs_delay = thread->ledger.has_woken && !thread->end && wall->is_counting;
	u64 delay;

	if (needs_delay && thread__delay(thread->pid, thread->tid, &delay))
		ledger__note_delay(&thread->ledger, delay);
	if (thread->end) {
		settlement.time = thread->end;
		settlement.is_final = thread->is_closed = true;
	}
	wall->charges.thread = thread;
	ledger__settle(&thread->ledger, &settlement);
	thread->ledger.knows_delay &= wall->is_counting;
	return needs_delay;
}

static struct span wall__settle(struct wall *wall, bool is_final)
{
	const struct record_options *options = wall->ctx->options;
	bool is_watched = !options->output || record_options__write_to_stdout(options);
	const struct settlement settlement = {
		.time = wall->threads.time,
		.is_final = is_final || !wall->is_counting,
		.period = wall->looker.period,
		.sees_kernel = !wall->clock->evsel.attr.exclude_kernel || wall->has_gap,
		.patience = PATIENT_INTERVALS * max(wall->looker.interval, wall->looker.period),
		.longest_piece = is_watched ? LIVE_PIECE_NS : FILE_PIECE_NS,
		.charge = wall->is_counting ? charges__add : charge_nothing,
		.ctx = &wall->charges,
	};
	u64 nr_read = 0;

	vec__for_each(thread, &wall->threads.all) {
		if (!(*thread)->is_closed)
			nr_read += wall__settle_thread(wall, *thread, settlement);
	}
	wall_threads__forget(&wall->threads, wall->ctx->horizon);
	wall->has_gap = false;

	wall->next_settlement =
		settlement.time + min(max(nr_read * NS_PER_READING, MIN_SETTLE_NS), MAX_SETTLE_NS);
	wall->is_settled = true;
	return wall__take_charges(wall);
}

/* Shows the threads that will never have a better stack; with @is_final, all that are left. */
static struct span wall__show_rest(struct wall *wall, bool is_final)
{
	vec__for_each(item, &wall->threads.all) {
		struct wall_thread *thread = *item;
		const struct glimpse *look = thread->ledger.look;

		if (!thread->is_shown && !thread->end && (is_final || (look && !look->chain.nr)))
			wall__show(wall, thread, look, look ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING);
	}
	wall->is_settled = true;
	return wall__take_charges(wall);
}

struct span wall__end_round(struct wall *wall)
{
	struct span records = { 0 };

	wall->is_settled = false;
	if (wall->ctx->options->snapshot)
		records = wall__show_rest(wall, false);
	else if (wall->is_turning || wall->threads.time >= wall->next_settlement)
		records = wall__settle(wall, wall->is_turning);
	/* The first pieces of all waits follow at once, so that readers know when it began. */
	if (wall->is_turning)
		wall->next_settlement = 0;
	wall->is_counting ^= wall->is_turning;
	wall->is_turning = false;
	return records;
}

struct span wall__end_slice(struct wall *wall)
{
	wall->next_settlement = 0;
	return wall->ctx->options->snapshot ? wall__show_rest(wall, true) :
					      wall__settle(wall, true);
}

void wall__report(const struct wall *wall)
{
	const struct charges *charges = &wall->charges;
	double percent = 100.0 / (double)max(charges->total, 1);
	pid_t forbidden = wall->looker.forbidden;
	struct diag *diag = wall->ctx->diag;

	if (forbidden)
		diag__warn(diag, "the waits of process %d have no stacks: %s", forbidden,
			   process__explain_unreadable(forbidden));
	if (wall->ctx->options->snapshot) {
		if (charges->without_stack && !forbidden && wall->clock->counters.nr)
			diag__note(diag,
				   "a thread that is " NOT_SAMPLED_NAME " got no CPU in time%s",
				   wall->clock->evsel.attr.exclude_kernel ?
					   ", or runs in the kernel, where only root may sample" :
					   "; try again");
		return;
	}
	diag__note(
		diag, "--wall: times are from switch records, and the stacks of waits %s",
		wall->switches ?
			"from samples at the switch and from /proc" :
			"from /proc, which shows neither the kernel's frames nor the callers of very short waits");
	if (charges->in_kernel * 100 > charges->total)
		diag__note(
			diag,
			"--wall: %.2f%% of the time ran in the kernel, where no sample may be taken, and has no stack",
			(double)charges->in_kernel * percent);
	if (charges->without_stack * 100 > charges->total && !forbidden)
		diag__note(diag,
			   "--wall: %.2f%% of the time is " NOT_SAMPLED_NAME
			   "; raise -F to see more of short threads and rare waits%s",
			   (double)charges->without_stack * percent,
			   wall->switches ? "" : ", or record as root");
}

bool wall__is_settled(const struct wall *wall)
{
	return wall->is_settled;
}

bool wall__has_shown_all(const struct wall *wall)
{
	vec__for_each(thread, &wall->threads.all) {
		if (!(*thread)->is_shown && !(*thread)->end)
			return false;
	}
	return true;
}
