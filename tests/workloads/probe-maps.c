// SPDX-License-Identifier: GPL-2.0-only
/* A probe whose hooks use maps and variables of every kind. It has no program to attach. */
#include <liveperf.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SEED
#define SEED 1
#endif

#define MAP(kind, value_type)                      \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, 8);            \
		__type(key, __u32);                \
		__type(value, value_type);         \
	}

struct wide {
	char text[100];
};

MAP(HASH, __u64) zebra SEC(".maps");
static MAP(ARRAY, struct wide) apple SEC(".maps");
MAP(PERCPU_ARRAY, __u32) spread SEC(".maps");

int seed = SEED;
static int ticks;
const char *words[] = { "zero", "one" };

/* The test runs this between the hooks. */
#ifdef WITH_PROGRAM
SEC("raw_tp")
int program(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u64 *value = bpf_map_lookup_elem(&zebra, &(__u32){ 3 });

	if (value && BPF_CORE_READ(task, mm, owner))
		*value += seed + ticks;
	ticks = 77;
	return 0;
}
#endif

SEC("perfhook:record_start")
void start(void *ctx)
{
	__u32 key = 2, last_cpu = liveperf_nr_cpus() - 1;

	for (__u32 i = 1; i <= 3; i++)
		bpf_map_update_elem(&zebra, &i, &(__u64){ i * seed }, BPF_ANY);
	bpf_map_delete_elem(&zebra, &key);
	strcpy(((struct wide *)bpf_map_lookup_elem(&apple, &key))->text, words[1]);
	bpf_map_update_elem(&spread, &key, &(__u32){ 5 }, BPF_ANY);
	*(__u32 *)bpf_map_lookup_percpu_elem(&spread, &key, last_cpu) += 2;
	ticks = 100;
}

SEC("perfhook:interval")
static void tick(void *ctx)
{
	char name[32];

	/* The test's command waits for these. */
	snprintf(name, sizeof(name), "tick-%d", ++ticks);
	fclose(fopen(name, "w"));
#if defined(CRASH)
	*(volatile int *)ctx = 0;
#elif defined(HANG)
	pause();
#endif
}

SEC("perfhook:record_end")
void end(void *ctx)
{
	__u32 key, two = 2, total = 0;
	__u64 sum = 0;

	for (__u32 *last = NULL; !bpf_map_get_next_key(&zebra, last, &key); last = &key)
		sum += *(__u64 *)bpf_map_lookup_elem(&zebra, &key);
	for (__u32 cpu = 0; cpu < liveperf_nr_cpus(); cpu++)
		total += *(__u32 *)bpf_map_lookup_percpu_elem(&spread, &two, cpu) - (cpu ? 5 : 0);
	printf("sum %llu, text %s, total %u, ticks %d\n", sum,
	       (char *)bpf_map_lookup_elem(&apple, &two), total, ticks);
	if (bpf_map_lookup_elem((char *)&zebra + 8, &two) || bpf_map_lookup_elem(&seed, &two))
		abort();
}

SEC("perfhook:test")
void check(void *ctx)
{
	__u64 *value = bpf_map_lookup_elem(&zebra, &(__u32){ 3 });

	bpf_map_update_elem(&zebra, &(__u32){ 0 }, &(__u64){ *value * 1000 + ticks }, BPF_ANY);
}
