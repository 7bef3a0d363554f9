// SPDX-License-Identifier: GPL-2.0-only
/* Takes a sample when a thread blocks, and says when it runs again. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/progs/off-cpu.h"

struct task_struct {
	int pid;
	unsigned int __state;
} __attribute__((preserve_access_index));

struct task_struct___old {
	long state;
} __attribute__((preserve_access_index));

#define LIVEPERF_PID_OFFSET \
	__builtin_preserve_field_info(((struct task_struct *)0)->pid, BPF_FIELD_BYTE_OFFSET)
#include "liveperf-tasks.h"

#define TASK_DEAD   0x80
#define TASK_NOLOAD 0x400

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__type(key, __u64);
	__type(value, __u64);
} blocked SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, 4);
	__uint(value_size, 4);
} liveperf_events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4 << 20);
} waits SEC(".maps");

__u64 lost;

static void note_blocking(void *ctx, struct task_struct *task, __u64 now)
{
	long state = bpf_core_field_exists(task->__state) ?
			     BPF_CORE_READ(task, __state) :
			     BPF_CORE_READ((struct task_struct___old *)task, state);
	struct off_cpu_wait wait = { (__u32)bpf_get_current_pid_tgid(), now };

	/* The kernel may have skipped this program when the thread last woke up. */
	if (state & TASK_DEAD)
		bpf_map_delete_elem(&blocked, &wait.tid);
	if (!state || state & (TASK_DEAD | TASK_NOLOAD) || !wait.tid ||
	    bpf_perf_event_output(ctx, &liveperf_events, BPF_F_CURRENT_CPU, &wait, sizeof(wait)))
		return;
	if (bpf_map_update_elem(&blocked, &wait.tid, &wait.start, BPF_ANY))
		__sync_fetch_and_add(&lost, 1);
}

SEC("raw_tp/sched_switch")
int off_cpu_switch(__u64 *args)
{
	struct task_struct *next = (struct task_struct *)args[2];
	struct off_cpu_wait wait = { BPF_CORE_READ(next, pid), 0, bpf_ktime_get_ns() };
	__u64 *start = bpf_map_lookup_elem(&blocked, &wait.tid);

	if (!args[0] && liveperf_guard())
		note_blocking(args, (struct task_struct *)args[1], wait.end);
	if (!start)
		return 0;
	wait.start = *start;
	if (bpf_ringbuf_output(&waits, &wait, sizeof(wait), BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&lost, 1);
	bpf_map_delete_elem(&blocked, &wait.tid);
	return 0;
}
