/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Times a walker in the kernel without attaching anything. The pages that hold the frames of a
 * sleeping process are copied to the same addresses in ours, where they stay, and the programs are
 * run on those with BPF_PROG_TEST_RUN.
 */
#ifndef LIVEPERF_BPF_WALK_TRIAL_H
#define LIVEPERF_BPF_WALK_TRIAL_H

#include "base/error.h"

struct walk_timing {
	u32 nr_frames;
	u64 load_ns;
	/* Medians, with warm caches. Both include the trial's system call. */
	u64 sample_ns, passed_over_ns;
};

/* Walks the first thread of @pid. It fails unless BPF gives the frames that the host's walk does.
 */
int walk_trial__run(pid_t pid, struct walk_timing *timing, struct error *err);

#endif
