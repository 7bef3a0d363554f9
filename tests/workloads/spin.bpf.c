// SPDX-License-Identifier: GPL-2.0-only
/* A BPF program with two functions, which bpf-run.c drives. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

static __attribute__((noinline)) __u64 scramble_with_a_long_name(__u64 value)
{
	for (int i = 0; i < 500; i++)
		value = value * value + i;
	return value;
}

SEC("socket")
int NAME(struct __sk_buff *packet)
{
	__u64 seed = 0;

	for (int i = 0; i < 100; i++)
		seed = seed * seed + bpf_get_prandom_u32();
	return scramble_with_a_long_name(seed) >> 40;
}
