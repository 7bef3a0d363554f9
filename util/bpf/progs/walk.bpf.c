// SPDX-License-Identifier: GPL-2.0-only
/*
 * The program on the sampling events. It finds out which interpreter the thread runs, if any, and
 * hands over to that one's walker (walker.bpf.c). What it does not know it asks the loader.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>

#include "bpf/progs/walk-maps.h"

#define PF_KTHREAD	  0x00200000
#define MAX_PID_NS_LEVELS 33
/* How far ahead a scratch's ->paid_off may be. */
#define MAX_DEBT_NS 100000000

/* For each of perf's numbers, which word of struct pt_regs has that register. */
#if defined(TARGET_x86_64)
#define NR_SAVED_WORDS 21
#define IP_WORD	       16
#define NR_NUMBERS     24
#define WORD_OF(number)                                                 \
	((const __u8[]){ 10, 5,	 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, \
			 20, 20, 20, 20, 9,  8,	 7, 6,	3,  2,	1,  0 })[number]
#elif defined(TARGET_aarch64)
#define NR_SAVED_WORDS	33
#define IP_WORD		32
#define NR_NUMBERS	33
#define WORD_OF(number) (number)
#else
#error "only the registers of x86-64 and arm64 are known"
#endif

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long exec_vm;
};

struct task_struct {
	unsigned int flags;
	int pid, tgid;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time, self_exec_id;
};
#pragma clang attribute pop

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 8192);
	__type(key, struct walk_key);
	__type(value, struct walk_process_entry);
} walk_processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, struct walk_key);
	__type(value, struct walk_thread);
} walk_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, NR_RUNTIMES);
	__type(key, __u32);
	__type(value, __u32);
} walk_walkers SEC(".maps");

const volatile struct walk_settings settings SEC(".rodata.settings") = { 0 };

/* Returns the number that @pid has in the loader's namespace, or 0. */
static __u32 pid__number(const struct pid *pid)
{
	const char *numbers = (const char *)pid + bpf_core_field_offset(pid->numbers);
	__u32 last = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; level < MAX_PID_NS_LEVELS && level <= last; level++) {
		const struct upid *each =
			(const void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(each, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(each, nr);
	}
	return 0;
}

static __always_inline void walk__take_registers(struct walk *walk, struct task_struct *task)
{
	__u64 saved[NR_SAVED_WORDS];

	bpf_probe_read_kernel(saved, sizeof(saved), (const void *)bpf_task_pt_regs(task));
#pragma unroll
	for (int number = 0; number < NR_NUMBERS; number++)
		walk->registers[number] = saved[WORD_OF(number)];
}

SEC("perf_event")
int liveperf_sample(const __u64 *sampled_registers)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct walk_process_entry *process;
	const struct walk_thread *thread;
	struct walk_scratch *scratch;
	struct walk_report *report;
	__u64 now, code_pages;
	struct walk_key key;

	if (task->flags & PF_KTHREAD || !task->mm)
		return KEEP_SAMPLE;
	now = bpf_ktime_get_ns();
	code_pages = task->mm->exec_vm;
	key = (struct walk_key){ .start_time = task->group_leader->start_time,
				 .exec_id = task->self_exec_id,
				 .pid = task->tgid };
	process = bpf_map_lookup_elem(&walk_processes, &key);
	if (process && now < process->paused_until && code_pages <= process->code_pages)
		return KEEP_SAMPLE;
	key.tid = task->pid;

	scratch = walk_scratch__get();
	if (!scratch)
		return KEEP_SAMPLE;
	report = &scratch->report;
	report->tid = pid__number(task->thread_pid);
	if (!report->tid)
		return KEEP_SAMPLE;
	report->pid = pid__number(task->group_leader->thread_pid);
	report->time = now;
	report->ip = settings.is_trial ? 0 : sampled_registers[IP_WORD];
	report->key = key;
	report->code_pages = code_pages;
	report->steps_missed = report->checks_missed = 0;
	report->walk.nr = 0;
	walk__take_registers(&report->walk, task);

	report->status = WALK_UNKNOWN_PROCESS;
	if (!process || process->paused_until)
		return walk_scratch__send(scratch, true);
	report->status = WALK_UNKNOWN_THREAD;
	thread = bpf_map_lookup_elem(&walk_threads, &key);
	if (!thread)
		return walk_scratch__send(scratch, true);
	report->status = WALK_OVER_BUDGET;
	if (scratch->paid_off > now + MAX_DEBT_NS && !settings.is_trial)
		return walk_scratch__send(scratch, true);
	__builtin_memcpy(report->walk.layout, process->layout, sizeof(process->layout));
	report->walk.thread = *thread;
	bpf_tail_call((void *)sampled_registers, &walk_walkers, process->runtime);
	return KEEP_SAMPLE;
}
