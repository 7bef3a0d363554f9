/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which threads are being recorded. The recorder enters the first ones, and these programs follow
 * them through fork, exec and exit. Whoever includes this defines LIVEPERF_PID_OFFSET, the place
 * of pid in struct task_struct.
 */
#ifndef LIVEPERF_SCRIPTS_PROBES_INCLUDE_LIVEPERF_TASKS_H
#define LIVEPERF_SCRIPTS_PROBES_INCLUDE_LIVEPERF_TASKS_H

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, __u32);
	__type(value, __u32); /* 0 until the command executes */
} liveperf_tasks SEC(".maps");

const volatile __u32 liveperf_every_task SEC(".rodata.liveperf") = 0;

/* A probe's programs each get a call of this, which has no source line to go by. */
#ifdef LIVEPERF_KERNEL_TYPES
__attribute__((used, nodebug))
#endif
static __attribute__((always_inline)) int
liveperf_guard(void)
{
	__u32 tid = bpf_get_current_pid_tgid(), *running;

	if (liveperf_every_task)
		return 1;
	running = bpf_map_lookup_elem(&liveperf_tasks, &tid);
	return running && *running;
}

SEC("raw_tp/task_newtask")
int liveperf_fork(__u64 *args)
{
	__u32 child, running = 1;

	if (liveperf_guard() &&
	    !bpf_probe_read_kernel(&child, sizeof(child), (char *)args[0] + LIVEPERF_PID_OFFSET))
		bpf_map_update_elem(&liveperf_tasks, &child, &running, BPF_ANY);
	return 0;
}

/* A thread that executes takes its leader's id. */
SEC("raw_tp/sched_process_exec")
int liveperf_exec(__u64 *args)
{
	__u32 before = args[1], after = bpf_get_current_pid_tgid(), running = 1;

	if (!bpf_map_delete_elem(&liveperf_tasks, &before))
		bpf_map_update_elem(&liveperf_tasks, &after, &running, BPF_ANY);
	return 0;
}

/* Not at its exit, which a probe may want to see. */
SEC("raw_tp/sched_process_free")
int liveperf_free(__u64 *args)
{
	__u32 tid;

	if (!bpf_probe_read_kernel(&tid, sizeof(tid), (char *)args[0] + LIVEPERF_PID_OFFSET))
		bpf_map_delete_elem(&liveperf_tasks, &tid);
	return 0;
}

#endif
