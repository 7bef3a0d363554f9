/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pairs the sample that --off-cpu takes when a thread blocks with the news that it runs again. The
 * two come through different buffers, so either may be first, and either may be lost.
 *
 * A sample is copied once, and costs nothing while it waits. Sweeps get rid of what will never find
 * its other half. One thread at a time may use the table.
 */
#ifndef LIVEPERF_RECORD_OPEN_WAITS_H
#define LIVEPERF_RECORD_OPEN_WAITS_H

#include "base/hash.h"
#include "base/vec.h"
#include "bpf/progs/off-cpu.h"

/* How many sweeps the end of a wait is kept for its sample. */
#define OPEN_WAITS_END_SWEEPS 15

/* The caller sets the first three members, and zeroes the rest. */
struct open_waits {
	/* Takes a sample, which is valid during the call, and its whole wait. */
	void (*complete)(void *ctx, struct span sample, const struct off_cpu_wait *wait);
	/* Returns whether the thread is still in this very wait. */
	bool (*goes_on)(void *ctx, const struct off_cpu_wait *wait);
	void *ctx;

	VEC(struct open_wait) entries;
	struct u64map by_wait;
	size_t nr_open;
};

void open_waits__exit(struct open_waits *waits);

/* The @wait of a sample has no end. Both complete it if the other half is there. */
void open_waits__add_sample(struct open_waits *waits, const struct off_cpu_wait *wait,
			    struct span sample);
void open_waits__add_end(struct open_waits *waits, const struct off_cpu_wait *wait);

/*
 * Drops the samples whose wait was over at the last sweep already, and still has no end. So all the
 * ends that there are must be added between two sweeps.
 */
void open_waits__sweep(struct open_waits *waits);
/* Completes the waits that go on, as far as @time. The second takes them for ended then. */
void open_waits__split(struct open_waits *waits, u64 time);
void open_waits__cut(struct open_waits *waits, u64 time);

#endif
