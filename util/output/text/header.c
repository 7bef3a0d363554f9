// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/header.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

struct printer {
	const struct recording *recording;
	struct cursor cur;
	struct buf *out;
};

static const char *printer__str(struct printer *printer)
{
	return cursor__header_str(&printer->cur);
}

/* Counts come from the file, so every loop also ends with the section. */
#define for_each_entry(printer, i, nr) \
	for (u64 i = 0, i##_nr = (nr); i < i##_nr && cursor__left(&(printer)->cur); i++)

/* Adds one line; whatever came from the file in it stays text. */
static __printf(2, 3) void printer__line(struct printer *printer, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	if (len < 0)
		out_of_memory();
	buf__puts(printer->out, "# ");
	buf__add_printable(printer->out, text, len);
	buf__putc(printer->out, '\n');
	free(text);
}

static void printer__list(struct printer *printer, const char *title, struct buf *list)
{
	printer__line(printer, "%s%s", title, buf__str(list));
	buf__exit(list);
}

static void print_nr_cpus(struct printer *printer)
{
	u32 available = cursor__u32(&printer->cur);

	printer__line(printer, "nrcpus online : %u", cursor__u32(&printer->cur));
	printer__line(printer, "nrcpus avail : %u", available);
}

static void print_total_mem(struct printer *printer)
{
	printer__line(printer, "total memory : %" PRIu64 " kB", cursor__u64(&printer->cur));
}

static void print_cmdline(struct printer *printer)
{
	struct buf list = { 0 };

	for_each_entry(printer, i, cursor__u32(&printer->cur))
		buf__printf(&list, "%s ", printer__str(printer));
	printer__list(printer, "cmdline : ", &list);
}

static void print_events(struct printer *printer)
{
	vec__for_each(evsel, &printer->recording->evsels) {
		struct buf list = { 0 };

		buf__printf(&list, "%s, ", evsel->name);
		for (size_t i = 0; i < evsel->ids.nr; i++)
			buf__printf(&list, "%s %" PRIu64 "%s", i ? "," : ", id = {",
				    evsel->ids.items[i], i + 1 == evsel->ids.nr ? " }" : "");
		attr__describe(&evsel->attr, " = ", &list);
		printer__list(printer, "event : name = ", &list);
	}
}

static void print_cpu_topology(struct printer *printer)
{
	struct cursor cpus = env__feature(&printer->recording->env, FEATURE_NRCPUS), ids;
	u32 nr_cpus = cursor__u32(&cpus), nr_dies;

	for_each_entry(printer, i, cursor__u32(&printer->cur))
		printer__line(printer, "sibling sockets : %s", printer__str(printer));
	for_each_entry(printer, i, cursor__u32(&printer->cur))
		printer__line(printer, "sibling threads : %s", printer__str(printer));
	ids = cursor__sub(&printer->cur, (u64)nr_cpus * 2 * sizeof(u32));
	nr_dies = cursor__u32(&printer->cur);
	for_each_entry(printer, i, nr_dies)
		printer__line(printer, "sibling dies    : %s", printer__str(printer));
	for (u32 cpu = 0; cursor__left(&ids); cpu++) {
		s32 core = cursor__u32(&ids), socket = cursor__u32(&ids);

		if (nr_dies && cursor__left(&printer->cur))
			printer__line(printer, "CPU %u: Core ID %d, Die ID %d, Socket ID %d", cpu,
				      core, (s32)cursor__u32(&printer->cur), socket);
		else
			printer__line(printer, "CPU %u: Core ID %d, Socket ID %d", cpu, core,
				      socket);
	}
}

static void print_numa_topology(struct printer *printer)
{
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		u32 node = cursor__u32(&printer->cur);
		u64 total = cursor__u64(&printer->cur), unused = cursor__u64(&printer->cur);

		printer__line(printer,
			      "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB",
			      node, total, unused);
		printer__line(printer, "node%u cpu list : %s", node, printer__str(printer));
	}
}

static void print_pmu_mappings(struct printer *printer)
{
	struct buf list = { 0 };

	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		u32 type = cursor__u32(&printer->cur);

		buf__printf(&list, "%s%s = %u", i ? ", " : "", printer__str(printer), type);
	}
	printer__list(printer, "pmu mappings: ", &list);
}

static void print_groups(struct printer *printer)
{
	vec__for_each(evsel, &printer->recording->evsels) {
		struct buf list = { 0 };

		for (u32 i = 0; i < evsel->nr_members; i++)
			buf__printf(&list, "%s%s%s%s", i ? "" : evsel->group_name, i ? "," : "{",
				    evsel[i].name, i + 1 == evsel->nr_members ? "}" : "");
		if (list.len)
			printer__list(printer, "group: ", &list);
	}
}

static void print_caches(struct printer *printer)
{
	cursor__u32(&printer->cur);
	printer__line(printer, "CPU cache info:");
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		u32 level = cursor__u32(&printer->cur);
		const char *type, *size;

		cursor__take(&printer->cur, 3 * sizeof(u32));
		type = printer__str(printer);
		size = printer__str(printer);
		printer__line(printer, " L%u %-15s %8s [%s]", level, type, size,
			      printer__str(printer));
	}
}

static void print_sample_time(struct printer *printer)
{
	u64 first = cursor__u64(&printer->cur), last = cursor__u64(&printer->cur);

	printer__line(printer, "time of first sample : %" PRIu64 ".%06" PRIu64,
		      first / NSEC_PER_SEC, first % NSEC_PER_SEC / NSEC_PER_USEC);
	printer__line(printer, "time of last sample : %" PRIu64 ".%06" PRIu64, last / NSEC_PER_SEC,
		      last % NSEC_PER_SEC / NSEC_PER_USEC);
	printer__line(printer, "sample duration : %10.3f ms",
		      (double)(last - first) / NSEC_PER_MSEC);
}

static void print_mem_topology(struct printer *printer)
{
	u64 block, nr;

	cursor__u64(&printer->cur);
	block = cursor__u64(&printer->cur);
	nr = cursor__u64(&printer->cur);
	printer__line(printer, "memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):", nr,
		      block);
	for_each_entry(printer, i, nr) {
		u64 node = cursor__u64(&printer->cur), blocks = 0;

		cursor__u64(&printer->cur);
		for_each_entry(printer, word, (cursor__u64(&printer->cur) + 63) / 64)
			blocks += __builtin_popcountll(cursor__u64(&printer->cur));
		printer__line(printer, " %3" PRIu64 " [%" PRIu64 "M]: %" PRIu64 " blocks", node,
			      blocks * block >> 20, blocks);
	}
}

static void print_clock_resolution(struct printer *printer)
{
	printer__line(printer, "clockid frequency: %" PRIu64 " MHz",
		      cursor__u64(&printer->cur) * 1000);
}

static void print_dir_format(struct printer *printer)
{
	printer__line(printer, "directory data version : %" PRIu64, cursor__u64(&printer->cur));
}

static void print_compression(struct printer *printer)
{
	u32 type, level;

	cursor__u32(&printer->cur);
	type = cursor__u32(&printer->cur);
	level = cursor__u32(&printer->cur);
	printer__line(printer, "compressed : %s, level = %u, ratio = %u",
		      type == 1 ? "Zstd" : "Unknown", level, cursor__u32(&printer->cur));
}

static void take_capabilities(struct printer *printer, struct buf *list)
{
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		buf__printf(list, "%s%s=", i ? ", " : "", printer__str(printer));
		buf__puts(list, printer__str(printer));
	}
}

static void print_cpu_capabilities(struct printer *printer)
{
	struct buf list = { 0 };

	take_capabilities(printer, &list);
	printer__list(printer, "cpu pmu capabilities: ", &list);
}

static void print_pmu_capabilities(struct printer *printer)
{
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		struct buf list = { 0 };

		take_capabilities(printer, &list);
		printer__line(printer, "%s pmu capabilities: %s", printer__str(printer),
			      buf__str(&list));
		buf__exit(&list);
	}
}

static void print_clock_data(struct printer *printer)
{
	static const char *const names[] = { "realtime",      "monotonic", "unknown", "unknown",
					     "monotonic_raw", "unknown",   "unknown", "boottime" };
	const char *name;
	char date[64] = "";
	u64 wall, clock;
	struct tm parts;
	time_t seconds;
	u32 id;

	cursor__u32(&printer->cur);
	id = cursor__u32(&printer->cur);
	wall = cursor__u64(&printer->cur);
	clock = cursor__u64(&printer->cur);
	name = id < ARRAY_SIZE(names) ? names[id] : "unknown";
	seconds = wall / NSEC_PER_SEC;
	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T", &parts);
	printer__line(printer, "clockid: %s (%u)", name, id);
	printer__line(printer,
		      "reference time: %s.%06" PRIu64 " = %" PRIu64 ".%06" PRIu64
		      " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)",
		      date, wall % NSEC_PER_SEC / NSEC_PER_USEC, wall / NSEC_PER_SEC,
		      wall % NSEC_PER_SEC / NSEC_PER_USEC, clock / NSEC_PER_SEC,
		      clock % NSEC_PER_SEC, name);
}

static void print_hybrid_topology(struct printer *printer)
{
	printer__line(printer, "hybrid cpu system:");
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		const char *pmu = printer__str(printer);

		printer__line(printer, "%s cpu list : %s", pmu, printer__str(printer));
	}
}

static void print_cpu_domains(struct printer *printer)
{
	u32 version = cursor__u32(&printer->cur);

	cursor__u32(&printer->cur);
	printer__line(printer, "schedstat version : %u", version);
	while (cursor__left(&printer->cur)) {
		u32 cpu = cursor__u32(&printer->cur);

		for_each_entry(printer, i, cursor__u32(&printer->cur)) {
			u32 domain = cursor__u32(&printer->cur);
			const char *name = version >= 17 ? printer__str(printer) : "";

			printer__str(printer);
			printer__line(printer, "cpu %u domain %u %s: %s", cpu, domain, name,
				      printer__str(printer));
		}
	}
}

static void print_machine(struct printer *printer)
{
	printer__line(printer, "e_machine : %u", cursor__u32(&printer->cur));
	printer__line(printer, "  e_flags : %u", cursor__u32(&printer->cur));
}

static void print_line_size(struct printer *printer)
{
	printer__line(printer, "cacheline size: %u", cursor__u32(&printer->cur));
}

static void print_memory_ranges(struct printer *printer)
{
	for_each_entry(printer, i, cursor__u32(&printer->cur)) {
		u64 base = cursor__u64(&printer->cur), length = cursor__u64(&printer->cur);

		printer__line(printer,
			      "memory range %" PRIu64 " : %#" PRIx64 "-%#" PRIx64 ", node %d", i,
			      base, base + length - 1, (s32)cursor__u32(&printer->cur));
		cursor__take(&printer->cur, 2);
	}
}

static void print_bpf_programs(struct printer *printer)
{
	struct bpf_store *store = printer->recording->env.bpf;
	const struct bpf_program_info *program;
	struct bpf_function function;
	struct buf text = { 0 };

	for (size_t i = 0; (program = bpf_store__program_at(store, i)); i++) {
		bool several = program->info.nr_jited_ksyms > 1;

		if (several)
			printer__line(printer, "bpf_prog_info %u:", program->info.id);
		for (u32 n = 0; bpf_store__function(store, program, n, &function); n++) {
			text.len = 0;
			bpf_function__add_name(&function, &text);
			printer__line(printer, "%s %u: %s addr %#" PRIx64 " size %u",
				      several ? "    sub_prog" : "bpf_prog_info",
				      several ? n : program->info.id, buf__str(&text),
				      function.addr, function.size);
		}
	}
	buf__exit(&text);
}

static void print_btfs(struct printer *printer)
{
	const struct bpf_btf_blob *btf;

	for (size_t i = 0; (btf = bpf_store__btf_at(printer->recording->env.bpf, i)); i++)
		printer__line(printer, "btf info of id %u", btf->id);
}

static void print_bundle(struct printer *printer)
{
	const struct bundle *bundle = &printer->recording->bundle;

	for (u32 i = 0; i < bundle->members.nr; i++)
		printer__line(printer, "kept file : %s (%zu bytes)",
			      strpool__str(&bundle->names, i), bundle->members.items[i].size);
}

/* A feature has a printer, or a label before its string, or a line that says that it is there. */
static const struct feature_printer {
	const char *name;
	void (*print)(struct printer *printer);
	const char *label, *line;
	bool is_long;
} features[FEATURE_MAX] = {
	[FEATURE_TRACING_DATA] = { .name = "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { .name = "BUILD_ID" },
	[FEATURE_HOSTNAME] = { .name = "HOSTNAME", .label = "hostname" },
	[FEATURE_OSRELEASE] = { .name = "OSRELEASE", .label = "os release" },
	[FEATURE_VERSION] = { .name = "VERSION", .label = "perf version" },
	[FEATURE_ARCH] = { .name = "ARCH", .label = "arch" },
	[FEATURE_NRCPUS] = { .name = "NRCPUS", .print = print_nr_cpus },
	[FEATURE_CPUDESC] = { .name = "CPUDESC", .label = "cpudesc" },
	[FEATURE_CPUID] = { .name = "CPUID", .label = "cpuid" },
	[FEATURE_TOTAL_MEM] = { .name = "TOTAL_MEM", .print = print_total_mem },
	[FEATURE_CMDLINE] = { .name = "CMDLINE", .print = print_cmdline },
	[FEATURE_EVENT_DESC] = { .name = "EVENT_DESC", .print = print_events },
	[FEATURE_CPU_TOPOLOGY] = { .name = "CPU_TOPOLOGY",
				   .print = print_cpu_topology,
				   .is_long = true },
	[FEATURE_NUMA_TOPOLOGY] = { .name = "NUMA_TOPOLOGY",
				    .print = print_numa_topology,
				    .is_long = true },
	[FEATURE_BRANCH_STACK] = { .name = "BRANCH_STACK",
				   .line = "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { .name = "PMU_MAPPINGS", .print = print_pmu_mappings },
	[FEATURE_GROUP_DESC] = { .name = "GROUP_DESC", .print = print_groups },
	[FEATURE_AUXTRACE] = { .name = "AUXTRACE",
			       .line = "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { .name = "STAT", .line = "contains stat data" },
	[FEATURE_CACHE] = { .name = "CACHE", .print = print_caches, .is_long = true },
	[FEATURE_SAMPLE_TIME] = { .name = "SAMPLE_TIME", .print = print_sample_time },
	[FEATURE_MEM_TOPOLOGY] = { .name = "MEM_TOPOLOGY",
				   .print = print_mem_topology,
				   .is_long = true },
	[FEATURE_CLOCKID] = { .name = "CLOCKID", .print = print_clock_resolution },
	[FEATURE_DIR_FORMAT] = { .name = "DIR_FORMAT", .print = print_dir_format },
	[FEATURE_BPF_PROG_INFO] = { .name = "BPF_PROG_INFO", .print = print_bpf_programs },
	[FEATURE_BPF_BTF] = { .name = "BPF_BTF", .print = print_btfs },
	[FEATURE_COMPRESSED] = { .name = "COMPRESSED", .print = print_compression },
	[FEATURE_CPU_PMU_CAPS] = { .name = "CPU_PMU_CAPS", .print = print_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { .name = "CLOCK_DATA", .print = print_clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { .name = "HYBRID_TOPOLOGY", .print = print_hybrid_topology },
	[FEATURE_PMU_CAPS] = { .name = "PMU_CAPS", .print = print_pmu_capabilities },
	[FEATURE_CPU_DOMAIN_INFO] = { .name = "CPU_DOMAIN_INFO",
				      .print = print_cpu_domains,
				      .is_long = true },
	[FEATURE_E_MACHINE] = { .name = "E_MACHINE", .print = print_machine },
	[FEATURE_CLN_SIZE] = { .name = "CLN_SIZE", .print = print_line_size },
	[FEATURE_MEMORY_RANGES] = { .name = "MEMORY_RANGES",
				    .print = print_memory_ranges,
				    .is_long = true },
	[FEATURE_BOOT_ID] = { .name = "BOOT_ID", .label = "boot id" },
	[FEATURE_OWN_BOOT_ID] = { .name = "BOOT_ID", .label = "boot id" },
	[FEATURE_BUNDLE] = { .name = "BUNDLE", .print = print_bundle },
};

void header__print(const struct recording *recording, bool full, struct buf *out)
{
	struct printer printer = { .recording = recording, .out = out };
	struct buf missing = { 0 };
	char date[32] = "";

	ctime_r(&recording->mtime, date);
	printer__line(&printer, "========");
	printer__line(&printer, "captured on    : %.24s", date);
	if (recording->slices.nr)
		printer__line(&printer, "slices         : %zu", recording->slices.nr);
	printer__line(&printer, "header version : 1");
	printer__line(&printer, "data offset    : %" PRIu64, recording->data_offset);
	printer__line(&printer, "data size      : %" PRIu64, recording->data_size);
	printer__line(&printer, "feat offset    : %" PRIu64,
		      recording->data_offset + recording->data_size);
	for (int bit = 1; bit < FEATURE_MAX; bit++) {
		const struct feature_printer *feature = &features[bit];

		printer.cur = env__feature(&recording->env, bit);
		if (!env__has(&recording->env, bit) && bit != FEATURE_EVENT_DESC) {
			if (bit <= FEATURE_PMU_CAPS)
				buf__printf(&missing, "%s ", feature->name);
		} else if (!feature->name) {
			printer__line(&printer, "unknown feature %d : %zu bytes", bit,
				      cursor__left(&printer.cur));
		} else if (feature->is_long && !full) {
			printer__line(&printer, "%s info available, use -I to display",
				      feature->name);
		} else if (feature->print) {
			feature->print(&printer);
		} else if (feature->label) {
			printer__line(&printer, "%s : %s", feature->label, printer__str(&printer));
		} else if (feature->line) {
			printer__line(&printer, "%s", feature->line);
		}
	}
	printer__list(&printer, "missing features: ", &missing);
	buf__puts(out, "# ========\n#\n");
}
