// SPDX-License-Identifier: GPL-2.0-only
#include "format/evsel.h"

#include "base/clock.h"
#include "base/cursor.h"

#define FLAGS_OFFSET	    40
#define PRECISE_IP_SHIFT    15
#define DEFER_CALLCHAIN_BIT 38

static const char *const sample_names[] = { "IP",
					    "TID",
					    "TIME",
					    "ADDR",
					    "READ",
					    "CALLCHAIN",
					    "ID",
					    "CPU",
					    "PERIOD",
					    "STREAM_ID",
					    "RAW",
					    "BRANCH_STACK",
					    "REGS_USER",
					    "STACK_USER",
					    "WEIGHT",
					    "DATA_SRC",
					    "IDENTIFIER",
					    "TRANSACTION",
					    "REGS_INTR",
					    "PHYS_ADDR",
					    "AUX",
					    "CGROUP",
					    "DATA_PAGE_SIZE",
					    "CODE_PAGE_SIZE",
					    "WEIGHT_STRUCT",
					    NULL };
static const char *const read_names[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL
};
static const char *const branch_names[] = {
	"USER",	    "KERNEL",	 "HV",	      "ANY",	  "ANY_CALL",	"ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",	 "NO_TX",     "COND",	  "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",	"COUNTERS",   NULL
};
/* By bit; precise_ip takes two. */
static const char *const flag_names[] = { "disabled",
					  "inherit",
					  "pinned",
					  "exclusive",
					  "exclude_user",
					  "exclude_kernel",
					  "exclude_hv",
					  "exclude_idle",
					  "mmap",
					  "comm",
					  "freq",
					  "inherit_stat",
					  "enable_on_exec",
					  "task",
					  "watermark",
					  "precise_ip",
					  NULL,
					  "mmap_data",
					  "sample_id_all",
					  "exclude_host",
					  "exclude_guest",
					  "exclude_callchain_kernel",
					  "exclude_callchain_user",
					  "mmap2",
					  "comm_exec",
					  "use_clockid",
					  "context_switch",
					  "write_backward",
					  "namespaces",
					  "ksymbol",
					  "bpf_event",
					  "aux_output",
					  "cgroup",
					  "text_poke",
					  "build_id",
					  "inherit_thread",
					  "remove_on_exec",
					  "sigtrap",
					  "defer_callchain",
					  "defer_output" };

static const struct attr_field {
	u8 offset, size;
	bool hex;
	const char *name;
	const char *const *bits;
} attr_fields[] = {
	{ .size = 4, .name = "type" },
	{ .offset = 4, .size = 4, .name = "size" },
	{ .offset = 8, .size = 8, .hex = true, .name = "config" },
	{ .offset = 16, .size = 8, .name = "{ sample_period, sample_freq }" },
	{ .offset = 24, .size = 8, .name = "sample_type", .bits = sample_names },
	{ .offset = 32, .size = 8, .name = "read_format", .bits = read_names },
	{ .offset = FLAGS_OFFSET, .size = 8 },
	{ .offset = 48, .size = 4, .name = "{ wakeup_events, wakeup_watermark }" },
	{ .offset = 52, .size = 4, .name = "bp_type" },
	{ .offset = 56, .size = 8, .hex = true, .name = "{ bp_addr, config1 }" },
	{ .offset = 64, .size = 8, .hex = true, .name = "{ bp_len, config2 }" },
	{ .offset = 72, .size = 8, .name = "branch_sample_type", .bits = branch_names },
	{ .offset = 80, .size = 8, .hex = true, .name = "sample_regs_user" },
	{ .offset = 88, .size = 4, .name = "sample_stack_user" },
	{ .offset = 92, .size = 4, .name = "clockid" },
	{ .offset = 96, .size = 8, .hex = true, .name = "sample_regs_intr" },
	{ .offset = 104, .size = 4, .name = "aux_watermark" },
	{ .offset = 108, .size = 2, .name = "sample_max_stack" },
	{ .offset = 112, .size = 4, .name = "aux_sample_size" },
	{ .offset = 120, .size = 8, .name = "sig_data" },
};

/* A big-endian compiler fills each byte of a bit field from its high end. */
static bool flag_at(const u8 *flags, unsigned int bit, bool big_endian)
{
	return flags[bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1;
}

u64 evsel__now(const struct evsel *evsel)
{
	struct timespec now;

	if (!evsel->attr.use_clockid || clock_gettime(evsel->attr.clockid, &now))
		return 0;
	return timespec__ns(&now);
}

bool evsel__is_clock(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool evsel__is_off_cpu(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !strcmp(evsel->name, "offcpu-time");
}

bool evsel__defers_callchains(const struct evsel *evsel)
{
	return flag_at((const u8 *)&evsel->attr + FLAGS_OFFSET, DEFER_CALLCHAIN_BIT,
		       HOST_BIG_ENDIAN);
}

static void swap_flags(u8 *flags)
{
	u8 old[8];

	memcpy(old, flags, sizeof(old));
	memset(flags, 0, sizeof(old));
	for (unsigned int bit = 0; bit < 64; bit++) {
		/* The two bits of precise_ip keep their significance, and so change places. */
		bool precise = bit == PRECISE_IP_SHIFT || bit == PRECISE_IP_SHIFT + 1;

		if (flag_at(old, precise ? 2 * PRECISE_IP_SHIFT + 1 - bit : bit, !HOST_BIG_ENDIAN))
			flags[bit / 8] |= 1 << (HOST_BIG_ENDIAN ? 7 - bit % 8 : bit % 8);
	}
}

void attr__decode(struct span raw, bool swap, struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, raw.data, min(raw.size, sizeof(*attr)));
	for (size_t i = 0; swap && i < ARRAY_SIZE(attr_fields); i++) {
		const struct attr_field *field = &attr_fields[i];
		u8 *low = (u8 *)attr + field->offset, *high = low + field->size - 1;

		if (field->offset + field->size > sizeof(*attr))
			break;
		if (!field->name)
			swap_flags(low);
		for (; field->name && low < high; low++, high--) {
			u8 byte = *low;

			*low = *high;
			*high = byte;
		}
	}
}

static void describe_flags(const struct perf_event_attr *attr, const char *assign, struct buf *out)
{
	for (unsigned int bit = 0; bit < ARRAY_SIZE(flag_names); bit++) {
		int value = bit == PRECISE_IP_SHIFT ?
				    (int)attr->precise_ip :
				    flag_at((const u8 *)attr + FLAGS_OFFSET, bit, HOST_BIG_ENDIAN);

		if (value && flag_names[bit])
			buf__printf(out, ", %s%s%d", flag_names[bit], assign, value);
	}
}

static void describe_bits(u64 value, const char *const *names, struct buf *out)
{
	for (unsigned int bit = 0; names[bit]; bit++) {
		if (value & BIT(bit)) {
			value &= ~BIT(bit);
			buf__printf(out, "%s%s", names[bit], value ? "|" : "");
		}
	}
	if (value)
		buf__printf(out, "%#" PRIx64, value);
}

void attr__describe(const struct perf_event_attr *attr, const char *assign, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(attr_fields); i++) {
		const struct attr_field *field = &attr_fields[i];
		const u8 *at = (const u8 *)attr + field->offset;
		u64 value;

		if (field->offset + field->size > sizeof(*attr))
			break;
		value = field->size == 8 ? load_u64(at, false) :
			field->size == 4 ? load_u32(at, false) :
					   load_u16(at, false);
		if (!field->name)
			describe_flags(attr, assign, out);
		if (!field->name || !value)
			continue;
		buf__printf(out, ", %s%s", field->name, assign);
		if (field->bits)
			describe_bits(value, field->bits, out);
		else
			buf__printf(out, field->hex ? "%#" PRIx64 : "%" PRIu64, value);
	}
}

static void add_base_name(const struct perf_event_attr *attr, struct buf *out)
{
	static const char *const hardware[] = { "cycles",
						"instructions",
						"cache-references",
						"cache-misses",
						"branches",
						"branch-misses",
						"bus-cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"ref-cycles" };
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches"
	};
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[][2] = { { "loads", "load-misses" },
						   { "stores", "store-misses" },
						   { "prefetches", "prefetch-misses" } };
	u32 config = attr->config; /* the high half names a hybrid PMU */
	u32 cache = config & 0xff, access = config >> 8 & 0xff, result = config >> 16;

	if (attr->type == PERF_TYPE_HARDWARE && config < ARRAY_SIZE(hardware))
		buf__puts(out, hardware[config]);
	else if (attr->type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		buf__puts(out, software[config]);
	else if (attr->type == PERF_TYPE_HW_CACHE && cache < ARRAY_SIZE(caches) &&
		 access < ARRAY_SIZE(accesses) && result < 2)
		buf__printf(out, "%s-%s", caches[cache], accesses[access][result]);
	else if (attr->type == PERF_TYPE_RAW)
		buf__printf(out, "raw %#llx", attr->config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		buf__printf(out, "mem:%#llx", attr->bp_addr);
	else
		buf__printf(out, "type=%u,config=%#llx", attr->type, attr->config);
}

const char *attr__name(const struct perf_event_attr *attr, struct arena *arena)
{
	bool narrowed = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	struct buf name = { 0 };
	const char *copy;
	size_t base_len;

	add_base_name(attr, &name);
	base_len = name.len;
	buf__putc(&name, ':');
	if (narrowed)
		buf__printf(&name, "%s%s%s", attr->exclude_kernel ? "" : "k",
			    attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buf__fill(&name, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == (narrowed || attr->precise_ip))
		buf__printf(&name, "%s%s", attr->exclude_host ? "" : "H",
			    attr->exclude_guest ? "" : "G");
	copy = arena__strndup(arena, name.data, name.len > base_len + 1 ? name.len : base_len);
	buf__exit(&name);
	return copy;
}
