// SPDX-License-Identifier: GPL-2.0-only
/* What programs that were written for libbpf do, on a command that passes a USDT probe. */
#include <liveperf.h>

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} ring SEC(".maps");

const volatile int least = 0;
__u64 exits, tails, sum;

SEC("raw_tp")
int tail(void *ctx)
{
	tails++;
	return 0;
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, 4);
	__array(values, int(void *));
} jumps SEC(".maps") = { .values = { [0] = tail } };

SEC("raw_tp/sched_process_exit")
int at_exit(void *ctx)
{
	exits++;
	bpf_tail_call(ctx, &jumps, 0);
	return 0;
}

SEC("usdt/./pair:app:pair")
int BPF_USDT(pair, int number, int factor)
{
	int product = number * factor;

	if (number >= least)
		bpf_ringbuf_output(&ring, &product, sizeof(product), 0);
	return 0;
}

SEC("perfhook:record_start")
void start(void *ctx)
{
	*(int *)&least = 8;
}

SEC("perfhook:output")
void output(struct liveperf_record *record)
{
	sum += *(const int *)record->data;
}

SEC("perfhook:record_end")
void end(void *ctx)
{
	printf("exits %llu, tails %llu, sum %llu\n", exits, tails, sum);
}
