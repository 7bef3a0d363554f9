// SPDX-License-Identifier: GPL-2.0-only
#include "event/event-names.h"

#include <strings.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event

const struct event_name event_names[] = {
	{ "branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cpu-cycles", "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "duration_time", NULL, EVENT_TYPE_TOOL, TOOL_DURATION_TIME },
	{ "user_time", NULL, EVENT_TYPE_TOOL, TOOL_USER_TIME },
	{ "system_time", NULL, EVENT_TYPE_TOOL, TOOL_SYSTEM_TIME },
	{ NULL, NULL, 0, 0 },
};

#define MAX_SPELLINGS 6
typedef const char *const spellings[MAX_SPELLINGS];

/* Each in the kernel's order, with the usual spelling first. */
static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings ops[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool cache_has_op(unsigned int cache, unsigned int op)
{
	if (cache == PERF_COUNT_HW_CACHE_L1I)
		return op != PERF_COUNT_HW_CACHE_OP_WRITE;
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return op == PERF_COUNT_HW_CACHE_OP_READ;
	return true;
}

/* Steps over one word of @table and the dash after it, and returns its row, or -1. */
static int take_word(const char **text, spellings *table, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < MAX_SPELLINGS && table[row][i]; i++) {
			size_t len = strlen(table[row][i]);
			const char *end;

			if (strncasecmp(*text, table[row][i], len))
				continue;
			end = *text + len;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + !!*end;
				return row;
			}
		}
	}
	return -1;
}

static bool parse_cache(const char *name, u64 *config)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int op = take_word(&name, ops, ARRAY_SIZE(ops));
	int result = take_word(&name, results, ARRAY_SIZE(results));

	if (op < 0)
		op = take_word(&name, ops, ARRAY_SIZE(ops));
	op = max(op, 0);
	result = max(result, 0);
	if (cache < 0 || *name || !cache_has_op(cache, op))
		return false;
	*config = cache | op << 8 | result << 16;
	return true;
}

bool event_name__parse(const char *name, u32 *type, u64 *config)
{
	for (const struct event_name *known = event_names; known->name; known++) {
		if (!strcmp(name, known->name) || (known->alias && !strcmp(name, known->alias))) {
			*type = known->type;
			*config = known->config;
			return true;
		}
	}
	*type = PERF_TYPE_HW_CACHE;
	return parse_cache(name, config);
}

bool event_name__format_cache(unsigned int cache, unsigned int op, unsigned int result,
			      struct buf *out)
{
	if (cache >= ARRAY_SIZE(caches) || op >= ARRAY_SIZE(ops) || !cache_has_op(cache, op))
		return false;
	buf__printf(out, "%s-%s%s", caches[cache][0], ops[op][!result], result ? "-misses" : "");
	return true;
}
