/* SPDX-License-Identifier: GPL-2.0-only */
/* What the off-CPU program tells the recorder. */
#ifndef LIVEPERF_RECORD_BPF_OFF_CPU_H
#define LIVEPERF_RECORD_BPF_OFF_CPU_H

#include <linux/types.h>

#define OFF_CPU_DEPTH 127

/* One stretch of a thread being blocked. Only the addresses in use are sent. */
struct off_cpu_wait {
	__u64 start, end;
	__u32 pid, tid, cpu;
	__u16 nr_kernel, nr_user;
	__u64 addresses[2 * OFF_CPU_DEPTH];
};

#endif
