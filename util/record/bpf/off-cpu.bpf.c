// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a thread's stack when it blocks, and sends that with the time when it runs again. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/bpf/off-cpu.h"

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

#define TASK_DEAD_OR_IDLE 0x480
#define STACK_SIZE	  (OFF_CPU_DEPTH * 8)

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 8192);
	__type(key, __u32);
	__type(value, struct off_cpu_wait);
} blocked SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct off_cpu_wait);
} scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 8 << 20);
} waits SEC(".maps");

__u64 lost;

static void note_blocking(void *ctx, struct task_struct *task, __u64 now)
{
	long state = bpf_core_field_exists(task->__state) ?
			     BPF_CORE_READ(task, __state) :
			     BPF_CORE_READ((struct task_struct___old *)task, state);
	__u32 zero = 0;
	struct off_cpu_wait *wait = bpf_map_lookup_elem(&scratch, &zero);
	__u64 id = bpf_get_current_pid_tgid(), size;

	if (!wait || !state || state & TASK_DEAD_OR_IDLE || !id)
		return;
	wait->start = now;
	wait->pid = id >> 32;
	wait->tid = id;
	wait->cpu = bpf_get_smp_processor_id();
	/* The first three frames are this program and its callers in the tracer. */
	size = bpf_get_stack(ctx, wait->addresses, STACK_SIZE, 3);
	if (size > STACK_SIZE)
		return;
	wait->nr_kernel = size / 8;
	size = bpf_get_stack(ctx, (char *)wait->addresses + size, STACK_SIZE, BPF_F_USER_STACK);
	wait->nr_user = size > STACK_SIZE ? 0 : size / 8;
	if (bpf_map_update_elem(&blocked, &wait->tid, wait, BPF_ANY))
		__sync_fetch_and_add(&lost, 1);
}

SEC("raw_tp/sched_switch")
int off_cpu_switch(__u64 *args)
{
	struct task_struct *next = (struct task_struct *)args[2];
	__u32 tid = BPF_CORE_READ(next, pid);
	struct off_cpu_wait *wait = bpf_map_lookup_elem(&blocked, &tid);
	__u64 now = bpf_ktime_get_ns(), size;

	if (!args[0] && liveperf_guard())
		note_blocking(args, (struct task_struct *)args[1], now);
	if (!wait)
		return 0;
	wait->end = now;
	size = __builtin_offsetof(struct off_cpu_wait, addresses) +
	       8 * (wait->nr_kernel + wait->nr_user);
	barrier_var(size);
	if (size > sizeof(*wait) || bpf_ringbuf_output(&waits, wait, size, BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&lost, 1);
	bpf_map_delete_elem(&blocked, &tid);
	return 0;
}
