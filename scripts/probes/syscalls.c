// SPDX-License-Identifier: GPL-2.0-only
/*
 * How often each system call is made, and the time spent in it. ausyscall names the numbers.
 *
 *	perf record -e syscalls.c -- make
 */
#include <liveperf.h>

#define NR_SYSCALLS 1024

struct call {
	__u64 number, start;
};

struct total {
	__u64 count, ns;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, struct call);
} current SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_SYSCALLS);
	__type(key, __u32);
	__type(value, struct total);
} totals SEC(".maps");

SEC("raw_tp/sys_enter")
int BPF_PROG(enter, struct pt_regs *regs, long number)
{
	struct call call = { number, bpf_ktime_get_ns() };
	__u64 thread = bpf_get_current_pid_tgid();
	struct total *total = bpf_map_lookup_elem(&totals, &(__u32){ number });

	if (total)
		total->count++;
	bpf_map_update_elem(&current, &thread, &call, BPF_ANY);
	return 0;
}

SEC("raw_tp/sys_exit")
int leave(void *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid();
	struct call *call = bpf_map_lookup_elem(&current, &thread);
	struct total *total = call ? bpf_map_lookup_elem(&totals, &(__u32){ call->number }) : NULL;

	if (total)
		total->ns += bpf_ktime_get_ns() - call->start;
	bpf_map_delete_elem(&current, &thread);
	return 0;
}

SEC("perfhook:record_end")
void summary(void *ctx)
{
	struct total sums[NR_SYSCALLS] = { 0 };

	for (__u32 number = 0; number < NR_SYSCALLS; number++) {
		for (__u32 cpu = 0; cpu < liveperf_nr_cpus(); cpu++) {
			const struct total *total =
				bpf_map_lookup_percpu_elem(&totals, &number, cpu);

			sums[number].count += total->count;
			sums[number].ns += total->ns;
		}
	}
	printf("%7s %12s %14s\n", "syscall", "calls", "total ms");
	for (;;) {
		struct total *top = NULL;

		for (struct total *sum = sums; sum < sums + NR_SYSCALLS; sum++) {
			if (sum->count && (!top || sum->ns > top->ns))
				top = sum;
		}
		if (!top)
			return;
		printf("%7td %12llu %14.3f\n", top - sums, top->count, top->ns / 1e6);
		top->count = 0;
	}
}
