// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stack and the length of every wait that lasts at least MIN_US microseconds.
 *
 *	perf record -g -e off-cpu.c --clang-opt -DMIN_US=5000 -- ./server
 *	perf script
 */
#include <liveperf.h>

#ifndef MIN_US
#define MIN_US 1000
#endif

struct wait {
	__u64 blocked_us;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, __u64);
} blocked_at SEC(".maps");

__u64 waits, total_us;

SEC("fentry/schedule")
int block(void *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(), now = bpf_ktime_get_ns();

	bpf_map_update_elem(&blocked_at, &thread, &now, BPF_ANY);
	return 0;
}

SEC("fexit/schedule")
int resume(void *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(),
	      *start = bpf_map_lookup_elem(&blocked_at, &thread);
	struct wait wait = { start ? (bpf_ktime_get_ns() - *start) / 1000 : 0 };

	if (wait.blocked_us < MIN_US)
		return 0;
	__sync_fetch_and_add(&waits, 1);
	__sync_fetch_and_add(&total_us, wait.blocked_us);
	liveperf_output(ctx, &wait);
	return 0;
}

SEC("perfhook:record_end")
void summary(void *ctx)
{
	printf("%llu waits, %.3f ms in all\n", waits, total_us / 1e3);
}
