/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs that walk an interpreter's frames share with each other and with their loader.
 */
#ifndef LIVEPERF_BPF_PROGS_WALK_MAPS_H
#define LIVEPERF_BPF_PROGS_WALK_MAPS_H

#include "runtime/table.h"
#include "runtime/walk/walk.h"

/* Names a thread, or with ->tid 0 its process. Both an exec and the reuse of a pid change it. */
struct walk_key {
	__u64 start_time, exec_id;
	__u32 pid, tid; /* in the first pid namespace */
};

struct walk_process_entry {
	/* Unless this is 0, its samples are passed over until then, or until it maps more code. */
	__u64 paused_until, code_pages;
	__u64 runtime;
	__u64 layout[WALK_LAYOUT_WORDS];
};

/* A report's status is an enum walk_status, or one of these. */
enum {
	WALK_UNKNOWN_PROCESS = WALK_TOO_DEEP + 1,
	WALK_UNKNOWN_THREAD,
	WALK_OVER_BUDGET, /* deep stacks at a high rate would leave the CPU no time */
};

/* One for each sample. It is cut off after the last of its frames. */
struct walk_report {
	__u64 time, duration; /* of the programs' work, on the monotonic clock */
	__u64 ip;
	struct walk_key key;
	__u64 code_pages;
	__u32 pid, tid; /* as the sample has them */
	__u32 status;
	/* A page was absent, or an address was wrong. Only a system call can tell which. */
	__u16 steps_missed, checks_missed;
	struct walk walk;
};

#define WALK_REPORT_HEAD __builtin_offsetof(struct walk_report, walk.frames)

#define WALK_BLOCK_SIZE 256
#define WALK_NR_BLOCKS	126

/* The blocks of the sampled process's memory that one walk has fetched. */
struct walk_cache {
	__u64 has_missed; /* a read has failed, and not next to a null pointer */
	__u64 addresses[WALK_NR_BLOCKS];
	/* After those come a block for what fits in none, one of zeros, and room to overrun. */
	__u8 bytes[(WALK_NR_BLOCKS + 3) * WALK_BLOCK_SIZE];
};

#define WALK_NR_SEEN 4096

/* What a CPU works on. */
struct walk_scratch {
	__u64 nr_lost;	/* reports for which the ring had no room */
	__u64 paid_off; /* when the walks so far will have taken no more than their share of time */
	struct walk_report report;
	struct walk_cache cache;
	__u32 seen[WALK_NR_SEEN]; /* hashes of the functions that it has reported lately */
	__u32 has_news;		  /* this report has another */
};

struct walk_settings {
	__u32 pid_namespace; /* the inode of the loader's */
	__u32 is_trial;	     /* BPF_PROG_TEST_RUN runs the program, and there is no sample */
};

#ifdef __bpf__
#define KEEP_SAMPLE 1
/* How many bytes of reports may wait. */
#define WALK_BACKLOG (256 << 10)

/* By CPU. A map of the per-CPU kind cannot have values this large. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct walk_scratch));
} walk_scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} walk_reports SEC(".maps");

char LICENSE[] SEC("license") = "GPL";

static inline struct walk_scratch *walk_scratch__get(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&walk_scratch, &cpu);
}

/* Waking the reader costs as much as twenty frames do, so a report that can wait does not. */
static inline int walk_scratch__send(struct walk_scratch *scratch, bool is_urgent)
{
	__u64 nr = scratch->report.walk.nr;

	is_urgent = is_urgent || bpf_ringbuf_query(&walk_reports, BPF_RB_AVAIL_DATA) > WALK_BACKLOG;
	scratch->report.duration = bpf_ktime_get_ns() - scratch->report.time;
	if (nr > WALK_MAX_DEPTH ||
	    bpf_ringbuf_output(&walk_reports, &scratch->report,
			       WALK_REPORT_HEAD + nr * sizeof(struct walk_frame),
			       is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		scratch->nr_lost++;
	return KEEP_SAMPLE;
}
#endif

#endif
