// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/script-fields.h"

#include "base/str.h"

#define PLACE_FIELDS (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define USUAL_FIELDS                                                                         \
	(FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT) | FIELD(TRACE) | \
	 FIELD(BPF_OUTPUT))

static const struct {
	const char *name;
	u64 needs;	    /* any of these sample_type bits */
	const char *remedy; /* the option of record that adds them */
} fields[NR_SCRIPT_FIELDS] = {
	[FIELD_COMM] = { .name = "comm" },
	[FIELD_PID] = { .name = "pid" },
	[FIELD_TID] = { .name = "tid" },
	[FIELD_CPU] = { .name = "cpu", .needs = PERF_SAMPLE_CPU, .remedy = "--sample-cpu" },
	[FIELD_MISC] = { .name = "misc" },
	[FIELD_TOD] = { .name = "tod", .needs = PERF_SAMPLE_TIME, .remedy = "-T" },
	[FIELD_TIME] = { .name = "time", .needs = PERF_SAMPLE_TIME, .remedy = "-T" },
	[FIELD_PERIOD] = { .name = "period" },
	[FIELD_EVENT] = { .name = "event" },
	[FIELD_TRACE] = { .name = "trace" },
	[FIELD_BPF_OUTPUT] = { .name = "bpf-output" },
	[FIELD_ADDR] = { .name = "addr", .needs = PERF_SAMPLE_ADDR, .remedy = "-d" },
	[FIELD_DATA_SRC] = { .name = "data_src", .needs = PERF_SAMPLE_DATA_SRC, .remedy = "-d" },
	[FIELD_WEIGHT] = { .name = "weight",
			   .needs = PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT,
			   .remedy = "-W" },
	[FIELD_INS_LAT] = { .name = "ins_lat", .needs = PERF_SAMPLE_WEIGHT_STRUCT, .remedy = "-W" },
	[FIELD_IP] = { .name = "ip" },
	[FIELD_SYM] = { .name = "sym" },
	[FIELD_SYMOFF] = { .name = "symoff" },
	[FIELD_DSO] = { .name = "dso" },
	[FIELD_DSOFF] = { .name = "dsoff" },
	[FIELD_SRCLINE] = { .name = "srcline" },
	[FIELD_UNWIND] = { .name = "unwind" },
	[FIELD_IREGS] = { .name = "iregs",
			  .needs = PERF_SAMPLE_REGS_INTR,
			  .remedy = "--intr-regs" },
	[FIELD_UREGS] = { .name = "uregs",
			  .needs = PERF_SAMPLE_REGS_USER,
			  .remedy = "--user-regs" },
	[FIELD_BRSTACK] = { .name = "brstack", .needs = PERF_SAMPLE_BRANCH_STACK, .remedy = "-b" },
	[FIELD_BRSTACKSYM] = { .name = "brstacksym",
			       .needs = PERF_SAMPLE_BRANCH_STACK,
			       .remedy = "-b" },
	[FIELD_BRSTACKOFF] = { .name = "brstackoff",
			       .needs = PERF_SAMPLE_BRANCH_STACK,
			       .remedy = "-b" },
	[FIELD_INSNLEN] = { .name = "insnlen" },
	[FIELD_INSN] = { .name = "insn" },
	[FIELD_DISASM] = { .name = "disasm" },
	[FIELD_PHYS_ADDR] = { .name = "phys_addr",
			      .needs = PERF_SAMPLE_PHYS_ADDR,
			      .remedy = "--phys-data" },
	[FIELD_DATA_PAGE_SIZE] = { .name = "data_page_size",
				   .needs = PERF_SAMPLE_DATA_PAGE_SIZE,
				   .remedy = "--data-page-size" },
	[FIELD_CODE_PAGE_SIZE] = { .name = "code_page_size",
				   .needs = PERF_SAMPLE_CODE_PAGE_SIZE,
				   .remedy = "--code-page-size" },
	[FIELD_CGROUP] = { .name = "cgroup",
			   .needs = PERF_SAMPLE_CGROUP,
			   .remedy = "--all-cgroups" },
	[FIELD_SRCCODE] = { .name = "srccode" },
};

static int find_field(const char *name, u64 *bit, struct error *err)
{
	struct buf known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!strcmp(name, fields[i].name)) {
			*bit = BIT(i);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buf__printf(&known, "%s%s", i ? ", " : "", fields[i].name);
	error__format(err, "field '%s' is not supported; use %s", name, buf__str(&known));
	buf__exit(&known);
	return -EINVAL;
}

int field_choice__parse(struct field_choice *choice, const char *text, struct error *err)
{
	static const char *const prefixes[NR_EVENT_CLASSES] = { "hw:", "sw:", "trace:", "raw:",
								"break:" };
	size_t first = 0, end = NR_EVENT_CLASSES, nr_signed = 0;
	u64 added = 0, removed = 0, bit = 0;
	struct arena arena = { 0 };
	str_vec names = { 0 };
	int ret = 0;

	for (size_t i = 0; i < NR_EVENT_CLASSES; i++) {
		if (str__starts(text, prefixes[i])) {
			text += strlen(prefixes[i]);
			first = i;
			end = i + 1;
		}
	}
	str__split(text, ",", &arena, &names);
	vec__for_each(name, &names) {
		bool is_signed = **name == '+' || **name == '-';

		if (!ret)
			ret = find_field(*name + is_signed, &bit, err);
		*(**name == '-' ? &removed : &added) |= bit;
		nr_signed += is_signed;
	}
	if (!ret && nr_signed && nr_signed != names.nr)
		ret = error__set(err, -EINVAL, "-F %s: give every field a + or -, or none", text);
	for (size_t i = first; i < end; i++) {
		choice->classes[i].added =
			nr_signed ? (choice->classes[i].added & ~removed) | added : added;
		choice->classes[i].removed =
			nr_signed ? (choice->classes[i].removed & ~added) | removed : 0;
		choice->classes[i].replaces |= !nr_signed;
	}
	vec__exit(&names);
	arena__exit(&arena);
	return ret;
}

static enum event_class evsel__class(const struct evsel *evsel)
{
	switch (evsel->attr.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_RAW;
	}
}

int field_choice__apply(const struct field_choice *choice, const struct recording *recording,
			u64 *result, struct error *err)
{
	u64 asked = 0, had = 0;

	vec__for_each(evsel, &recording->evsels) {
		enum event_class class = evsel__class(evsel);
		u64 mask = USUAL_FIELDS;

		if (class != CLASS_TRACEPOINT)
			mask |= FIELD(PERIOD) | PLACE_FIELDS;
		if (class == CLASS_RAW)
			mask |= FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(INS_LAT) |
				FIELD(PHYS_ADDR) | FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE);
		if (evsel__has_callchain(evsel))
			mask |= PLACE_FIELDS | FIELD(UNWIND);
		mask = ((choice->classes[class].replaces ? 0 : mask) |
			choice->classes[class].added) &
		       ~choice->classes[class].removed;
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			if (fields[i].needs && !(fields[i].needs & evsel->attr.sample_type))
				mask &= ~BIT(i);
		}
		asked |= choice->classes[class].added;
		had |= mask;
		if (class != CLASS_TRACEPOINT)
			mask &= ~FIELD(TRACE);
		if (class != CLASS_SOFTWARE || evsel->attr.config != PERF_COUNT_SW_BPF_OUTPUT ||
		    evsel__is_off_cpu(evsel))
			mask &= ~FIELD(BPF_OUTPUT);
		result[evsel->index] = mask;
	}
	if (asked & ~had) {
		int missing = __builtin_ctzll(asked & ~had);

		return error__set(err, -EINVAL,
				  "%s: its samples have no '%s' field; record with %s",
				  recording->path, fields[missing].name, fields[missing].remedy);
	}
	if (had & FIELD(TOD) && !env__clock_offset(&recording->env, &(u64){ 0 }))
		return error__set(
			err, -EINVAL,
			"%s: it does not relate its clock to the time of day; record with -k mono",
			recording->path);
	return 0;
}
