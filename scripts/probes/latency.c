// SPDX-License-Identifier: GPL-2.0-only
/*
 * A histogram of how long the calls of one function take.
 *
 *	perf record -e latency.c --clang-opt -DFUNCTION=./server:handle -- ./server
 */
#include <liveperf.h>

#ifndef FUNCTION
/* clang-format off */
#define FUNCTION libc.so.6:malloc
/* clang-format on */
#endif

#define BUCKETS 64

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, __u64);
} entered SEC(".maps");

__u64 calls[BUCKETS]; /* by the base-2 logarithm of nanoseconds */

SEC("uprobe/" STRINGIFY(FUNCTION))
int enter(struct pt_regs *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();

	bpf_map_update_elem(&entered, &thread, &now, BPF_ANY);
	return 0;
}

SEC("uretprobe/" STRINGIFY(FUNCTION))
int leave(struct pt_regs *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(), time, bucket = 0;
	__u64 *start = bpf_map_lookup_elem(&entered, &thread);

	if (!start)
		return 0;
	time = bpf_ktime_get_ns() - *start;
	bpf_map_delete_elem(&entered, &thread);
	for (int shift = BUCKETS / 2; shift; shift /= 2) {
		if (time >> (bucket + shift))
			bucket += shift;
	}
	__sync_fetch_and_add(&calls[bucket % BUCKETS], 1);
	return 0;
}

SEC("perfhook:record_end")
void summary(void *ctx)
{
	static const char bar[] = "########################################";
	__u64 total = 0, seen = 0;

	for (int i = 0; i < BUCKETS; i++)
		total += calls[i];
	printf("%s: %llu calls\n", STRINGIFY(FUNCTION), total);
	for (int i = 0; seen < total; i++) {
		seen += calls[i];
		if (seen)
			printf("%14llu ns and up %10llu %.*s\n", 1ull << i, calls[i],
			       (int)(calls[i] * (sizeof(bar) - 1) / total), bar);
	}
}
