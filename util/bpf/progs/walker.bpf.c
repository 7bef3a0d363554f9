// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs one interpreter's walker on the report that walk.bpf.c has begun, and sends that. It is
 * compiled once for each: WALKER is the runtime's folder, and WALKER_SOURCE its walker.c.
 */
#include <linux/bpf.h>

#include "bpf/progs/walk-read.h"

#define PASTE_NOW(left, right) left##right
#define PASTE(left, right)     PASTE_NOW(left, right)
#define walker__begin	       PASTE(WALKER, __walk_begin)
#define walker__step	       PASTE(WALKER, __walk_step)
#define walker__check	       PASTE(WALKER, __walk_check)

/* The verifier would take a global function's arguments for pointers that may be null. */
static int walker__begin(struct walk *walk);
static int walker__step(struct walk *walk);
static void walker__check(struct walk *walk, struct walk_frame *frame);

#include WALKER_SOURCE

/* A function counts as seen for a quarter of a second, in case the reader failed to name it. */
#define SEEN_TIME_BITS 28

/* Walks may take a fifth of a CPU. Past a quarter, the kernel would lower everybody's rate. */
#define TIME_SHARE 5
/* A walk that seems longer was held up by a hypervisor. */
#define MAX_CHARGE_NS 10000000

enum {
	LOOP_GOES_ON,
	LOOP_ENDS
};

static long report__step(__u32 index __attribute__((unused)), struct walk_report **context)
{
	struct walk_report *report = *context;

	report->status = walker__step(&report->walk);
	return report->status == WALK_GOES_ON ? LOOP_GOES_ON : LOOP_ENDS;
}

/* A function that the reader has not named yet may be freed at any moment. */
static void walk_scratch__note(struct walk_scratch *scratch, const struct walk_frame *frame)
{
	const struct walk_report *report = &scratch->report;
	__u64 hash = walk__mix(report->key.start_time + report->key.exec_id,
			       report->time >> SEEN_TIME_BITS);
	__u32 *seen;

	hash = walk__mix(walk__mix(hash, frame->code), frame->detail + frame->check);
	seen = &scratch->seen[(hash >> 32) % WALK_NR_SEEN];
	scratch->has_news |= *seen ^ (__u32)hash;
	*seen = hash;
}

static long report__check(__u64 index, struct walk_report **context)
{
	struct walk *walk = &(*context)->walk;

	if (index >= WALK_MAX_DEPTH)
		return LOOP_ENDS;
	walker__check(walk, &walk->frames[index]);
	walk_scratch__note(container_of(*context, struct walk_scratch, report),
			   &walk->frames[index]);
	return LOOP_GOES_ON;
}

static void walk_scratch__charge(struct walk_scratch *scratch)
{
	__u64 start = scratch->report.time, spent = bpf_ktime_get_ns() - start;

	if (scratch->paid_off < start)
		scratch->paid_off = start;
	scratch->paid_off += TIME_SHARE * (spent < MAX_CHARGE_NS ? spent : MAX_CHARGE_NS);
}

SEC("perf_event")
int PASTE(liveperf_, WALKER)(void *context __attribute__((unused)))
{
	struct walk_scratch *scratch = walk_scratch__get();
	struct walk_report *report;
	bool is_routine;

	if (!scratch)
		return KEEP_SAMPLE;
	report = &scratch->report;
	walk_cache__clear(&scratch->cache);
	report->status = walker__begin(&report->walk);
	if (report->status == WALK_GOES_ON)
		bpf_loop(WALK_MAX_STEPS, report__step, &report, 0);
	if (report->status == WALK_GOES_ON)
		report->status = WALK_TOO_DEEP;
	report->steps_missed = scratch->cache.has_missed;

	scratch->cache.has_missed = false;
	scratch->has_news = 0;
	bpf_loop(report->walk.nr, report__check, &report, 0);
	report->checks_missed = scratch->cache.has_missed;
	walk_scratch__charge(scratch);
	is_routine = report->walk.nr && !scratch->has_news && !report->steps_missed &&
		     !report->checks_missed;
	return walk_scratch__send(scratch, !is_routine);
}
