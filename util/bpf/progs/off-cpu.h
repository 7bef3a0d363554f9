/* SPDX-License-Identifier: GPL-2.0-only */
/* What the off-CPU program tells the recorder. */
#ifndef LIVEPERF_BPF_PROGS_OFF_CPU_H
#define LIVEPERF_BPF_PROGS_OFF_CPU_H

#include <linux/types.h>

/* One stretch of a thread being blocked. Its sample has this as raw data, with no end yet. */
struct off_cpu_wait {
	__u64 tid, start, end;
};

#endif
