// SPDX-License-Identifier: GPL-2.0-only
/* A probe with a program of each kind, for probed.c. */
#include <liveperf.h>

enum mood {
	CALM,
	BUSY,
};

struct call {
	int argument;
	char comm[16];
	enum mood mood;
	short pair[2];
	unsigned int low : 3, high : 5;
};

__u64 counts[8], outputs;

#define COUNT(section, index)                            \
	SEC(section) int count_##index(void *ctx)        \
	{                                                \
		__sync_fetch_and_add(&counts[index], 1); \
		return 0;                                \
	}

COUNT("uretprobe/./probed:handle", 0)
COUNT("usdt/./probed:probed:round", 1)
COUNT("tracepoint/syscalls/sys_enter_getpriority", 2)
COUNT("kprobe/__x64_sys_getpriority", 3)
COUNT("kretprobe/__x64_sys_getpriority", 4)
COUNT("fentry/__x64_sys_getpriority", 5)
COUNT("fexit/__x64_sys_getpriority", 6)

SEC("tp_btf/sys_enter")
int BPF_PROG(any_call, struct pt_regs *regs, long number)
{
	if (number == 140 && regs->di == 0)
		__sync_fetch_and_add(&counts[7], 1);
	return 0;
}

SEC("uprobe/./probed:handle")
int BPF_KPROBE(enter, int argument)
{
	struct call call = { -argument, "", BUSY, { 1, -2 }, 5, 17 };

	bpf_get_current_comm(call.comm, sizeof(call.comm));
	liveperf_output(ctx, &call);
	return 0;
}

SEC("perfhook:output")
void take(struct liveperf_record *record)
{
	outputs += record->size == sizeof(struct call) &&
		   ((const struct call *)record->data)->high == 17;
}

SEC("perfhook:record_end")
void summary(void *ctx)
{
	for (int i = 0; i < 8; i++)
		printf("%llu ", counts[i]);
	printf("outputs %llu\n", outputs);
}
