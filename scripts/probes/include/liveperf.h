/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a probe includes. The file is compiled twice: for BPF, where its programs are kept, and for
 * the host, where its hooks are. Documentation/probes.txt is the manual.
 */
#ifndef LIVEPERF_SCRIPTS_PROBES_INCLUDE_LIVEPERF_H
#define LIVEPERF_SCRIPTS_PROBES_INCLUDE_LIVEPERF_H

#include <stdbool.h>
#include <stddef.h>

/* The kernel's types, apart from those that the C library has too. */
#ifdef LIVEPERF_KERNEL_TYPES
#include LIVEPERF_KERNEL_TYPES
#else
#error "give this file to record -e, which makes the kernel's types for it"
#endif

#ifndef __bpf__
#define __builtin_preserve_access_index(x)  (x)
#define __builtin_preserve_field_info(x, y) 0
#define __builtin_preserve_type_info(x, y)  0
#define __builtin_preserve_enum_value(x, y) 0
#define __builtin_btf_type_id(x, y)	    0
#endif

/*
 * A helper is a pointer that holds its number. Later versions of libbpf make it const, and a hook
 * that calls one would then jump to that number, instead of failing to link.
 */
#ifndef __bpf__
#define const
#endif
#include <bpf/bpf_helpers.h>
#undef const

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_tracing.h>
#ifdef LIVEPERF_USDT
#include <bpf/usdt.bpf.h>
#endif

#ifndef BPF_UPROBE
#define BPF_UPROBE    BPF_KPROBE
#define BPF_URETPROBE BPF_KRETPROBE
#endif

#include "liveperf-tasks.h"

/* The value of a macro as a string, for the names of sections. */
#define STRINGIFY(macro)     STRINGIFY_TEXT(macro)
#define STRINGIFY_TEXT(text) #text

/* For hooks. The rest of the C library is an #include away. */
int printf(const char *format, ...);

/* What the output hook is given. */
struct liveperf_record {
	const void *data;
	__u64 time;
	__u32 size, pid, tid, cpu;
};

struct liveperf_host {
	void *(*lookup)(const void *map, const void *key, __u32 cpu);
	long (*update)(const void *map, const void *key, const void *value, __u64 flags);
	long (*remove)(const void *map, const void *key);
	long (*next_key)(const void *map, const void *key, void *next);
	__u32 nr_cpus;
};

#ifdef __bpf__
extern struct liveperf_host liveperf_host;
#else
struct liveperf_host liveperf_host SEC("liveperf");
#define bpf_map_lookup_elem(map, key)		    liveperf_host.lookup(map, key, 0)
#define bpf_map_lookup_percpu_elem(map, key, cpu)   liveperf_host.lookup(map, key, cpu)
#define bpf_map_update_elem(map, key, value, flags) liveperf_host.update(map, key, value, flags)
#define bpf_map_delete_elem(map, key)		    liveperf_host.remove(map, key)
#define bpf_ktime_get_ns()			    liveperf_now()

int liveperf_clock(int clock, long time[2]) __asm__("clock_gettime");

static inline __u64 liveperf_now(void)
{
	long time[2];

	liveperf_clock(1 /* CLOCK_MONOTONIC */, time);
	return time[0] * 1000000000ull + time[1];
}
#endif

/* These two are for hooks only. A @key of NULL gives the first. */
#define bpf_map_get_next_key(map, key, next) liveperf_host.next_key(map, key, next)
#define liveperf_nr_cpus()		     (liveperf_host.nr_cpus + 0)

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, 4);
	__uint(value_size, 4);
} liveperf_events SEC(".maps");

/* Makes a sample of *@pointer. Its tag names a variable, from which a reader learns the type. */
#define liveperf_output(ctx, pointer)		 liveperf_output_as(ctx, pointer, __COUNTER__)
#define liveperf_output_as(ctx, pointer, number) liveperf_output_tagged(ctx, pointer, number)
#define liveperf_output_tagged(ctx, pointer, number)                                              \
	({                                                                                        \
		static typeof(*(pointer)) *liveperf_type_##number SEC(".data.liveperf");          \
		struct {                                                                          \
			__u32 tag, size;                                                          \
			char value[sizeof(*(pointer))];                                           \
		} __attribute__((aligned(8))) liveperf_sample = { number, sizeof(*(pointer)) };   \
		__builtin_memcpy(liveperf_sample.value, pointer, sizeof(*(pointer)));             \
		bpf_perf_event_output(ctx, &liveperf_events, BPF_F_CURRENT_CPU, &liveperf_sample, \
				      8 + sizeof(*(pointer)));                                    \
	})

#endif
