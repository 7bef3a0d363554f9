// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps only the samples that are taken while a thread is inside one function.
 *
 *	perf record -g -e inside.c --clang-opt -DFUNCTION=./server:handle -- ./server
 */
#include <liveperf.h>

#ifndef FUNCTION
#error "name the function: --clang-opt -DFUNCTION=./program:function"
#endif

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, __u64);
	__type(value, __u64);
} depths SEC(".maps");

static __u64 depth_of(__u64 thread)
{
	__u64 *depth = bpf_map_lookup_elem(&depths, &thread);

	return depth ? *depth : 0;
}

SEC("uprobe/" STRINGIFY(FUNCTION))
int enter(struct pt_regs *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(), depth = depth_of(thread) + 1;

	bpf_map_update_elem(&depths, &thread, &depth, BPF_ANY);
	return 0;
}

SEC("uretprobe/" STRINGIFY(FUNCTION))
int leave(struct pt_regs *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid(), *depth = bpf_map_lookup_elem(&depths, &thread);

	if (depth && *depth)
		--*depth;
	return 0;
}

SEC("perf_event")
int keep(struct bpf_perf_event_data *ctx)
{
	return depth_of(bpf_get_current_pid_tgid()) > 0;
}
