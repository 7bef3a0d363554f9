// SPDX-License-Identifier: GPL-2.0-only
#include "view/sort-keys.h"

#include "base/str.h"

static void print_comm(const struct sort_input *input, struct buf *out)
{
	profile__add_comm(input->profile, input->context->comm, input->context->tid, 0, out);
}

/* perf's "pid" is the thread's id. */
static void print_tid(const struct sort_input *input, struct buf *out)
{
	buf__printf(out, "%7d:", input->context->tid);
	print_comm(input, out);
}

static void print_tgid(const struct sort_input *input, struct buf *out)
{
	struct validity valid = ALWAYS;
	s32 pid = input->context->pid;

	buf__printf(out, "%7d:", pid);
	profile__add_comm(
		input->profile,
		machine__find_comm(&input->profile->session->machine, pid, UINT32_MAX, &valid), pid,
		0, out);
}

static void print_cpu(const struct sort_input *input, struct buf *out)
{
	buf__printf(out, "%.3d", input->context->cpu);
}

static void print_state(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, thread_state__name(input->context->state));
}

static void print_parallelism(const struct sort_input *input, struct buf *out)
{
	buf__udec(out, input->context->parallelism, 0);
}

static void print_cgroup(const struct sort_input *input, struct buf *out)
{
	session__add_cgroup(input->profile->session, input->context->cgroup, out);
}

static void print_mispredict(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, input->context->branch & BRANCH_PREDICTED    ? "N" :
		       input->context->branch & BRANCH_MISPREDICTED ? "Y" :
								      "N/A");
}

static void print_cycles(const struct sort_input *input, struct buf *out)
{
	if ((u16)input->context->branch)
		buf__udec(out, (u16)input->context->branch, 0);
	else
		buf__putc(out, '-');
}

static void print_dso(const struct sort_input *input, struct buf *out)
{
	const struct dso *dso = profile__dso(input->profile, input->spot.frame->dso);

	buf__puts(out, dso ? dso->short_name : "[unknown]");
}

static void print_symbol(const struct sort_input *input, struct buf *out)
{
	const struct function *function = profile__function(input->profile, input->spot.site);

	buf__add(out, (char[]){ '[', cpumode__mark(input->spot.frame->cpumode), ']', ' ' }, 4);
	if (function->name || function->is_hidden)
		function__add_name(function, out);
	else
		buf__printf(out, "%#.16" PRIx64, function->start);
	if (function->inlined)
		buf__puts(out, " (inlined)");
}

static u64 identify_symbol(const struct sort_input *input)
{
	return profile__function_identity(input->profile, input->spot.site);
}

static const struct site *spot__line_site(struct spot spot)
{
	return spot.innermost ? spot.site - (spot.frame->nr_sites - 1) : spot.site;
}

static const char *profile__shown_path(const struct profile *profile, const char *path)
{
	return profile->options.full_paths ? path : file_names__find(&profile->file_names, path);
}

void spot__add_srcline(struct spot spot, const struct profile *profile, struct buf *out)
{
	const char *symbol;

	spot.site = spot__line_site(spot);
	symbol = profile__site_name(profile, spot.site);
	if (spot.site->file) {
		buf__puts(out, profile__shown_path(profile, spot.site->file));
		buf__putc(out, ':');
		buf__udec(out, spot.site->line, 0);
	} else if (symbol) {
		buf__puts(out, symbol);
		buf__putc(out, '+');
		buf__udec(out, spot.frame->offset - spot.site->start, 0);
	} else {
		buf__puts(out, "??:0");
	}
}

void spot__add_place(struct spot spot, const struct profile *profile, struct buf *out)
{
	const struct function *function = profile__function(profile, spot.site);
	/* A script's function has its file in its name, which the line says again. */
	const char *place =
		function->of_language && function->name && spot.site->file && spot.site->line ?
			strstr(function->name, spot.site->file) :
			NULL;

	if (place && place > function->name && place[-1] == ' ')
		buf__add(out, function->name, place - 1 - function->name);
	else
		function__add_name(function, out);
	if (spot.site->file && spot.site->line) {
		buf__puts(out, " at ");
		spot__add_srcline(spot, profile, out);
	}
}

static void print_srcline(const struct sort_input *input, struct buf *out)
{
	spot__add_srcline(input->spot, input->profile, out);
}

static void print_srcfile(const struct sort_input *input, struct buf *out)
{
	buf__puts(out,
		  profile__shown_path(input->profile, spot__line_site(input->spot)->file ?: ""));
}

static void print_tier(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, input->spot.site->tier ?: "-");
}

static void print_lang(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, lang__name(profile__function(input->profile, input->spot.site)->lang));
}

static void print_symbol_size(const struct sort_input *input, struct buf *out)
{
	const struct function *function = profile__function(input->profile, input->spot.site);
	int width = (int)strlen(input->key->header);

	if (function->name && !function->inlined)
		buf__udec(out, function->end - function->start, width);
	else
		buf__field(out, "unknown", width);
}

static void print_parent(const struct sort_input *input, struct buf *out)
{
	u32 parent = input->context->parent;

	buf__puts(out, parent ? input->profile->functions.items[parent - 1].name : "[other]");
}

static void print_time(const struct sort_input *input, struct buf *out)
{
	bool exact = input->profile->options.nanoseconds;
	u64 time = input->context->time;

	buf__printf(out, "%" PRIu64 ".%0*" PRIu64, time / NSEC_PER_SEC, exact ? 9 : 6,
		    time % NSEC_PER_SEC / (exact ? 1 : 1000));
}

static const struct evsel *sort_input__evsel(const struct sort_input *input)
{
	return &input->profile->session->recording.evsels.items[input->context->evsel];
}

static void print_pmu(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, input->profile->events.parts[input->context->evsel].name.pmu ?: "-");
}

/* False if the sample is not a tracepoint's. */
static bool sort_input__payload(const struct sort_input *input, struct span *raw)
{
	if (!input->profile->tracing || !input->context->payload ||
	    sort_input__evsel(input)->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	*raw = input->profile->payloads.strings.items[input->context->payload - 1];
	return true;
}

static void print_trace(const struct sort_input *input, struct buf *out)
{
	struct span raw;

	if (!sort_input__payload(input, &raw) ||
	    !tracing_data__print(input->profile->tracing, sort_input__evsel(input)->attr.config,
				 raw, out))
		buf__puts(out, "N/A");
}

static void print_field(const struct sort_input *input, struct buf *out)
{
	const struct evsel *evsel = sort_input__evsel(input);
	struct tracing_data *tracing = input->profile->tracing;
	struct span raw;

	if (!sort_input__payload(input, &raw) ||
	    !sort_key__fits_event(input->key, evsel, tracing) ||
	    !tracing_data__print_field(tracing, evsel->attr.config, input->key->header, raw, out))
		buf__puts(out, "N/A");
}

/* A key of SCOPE_TARGET is given the branch's target as its spot. */
static const struct sort_key sort_keys[] = {
	{ .name = "pid",
	  .header = "    Pid:Command",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_CONTEXT,
	  .print = print_tid },
	{ .name = "comm",
	  .header = "Command",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_CONTEXT,
	  .print = print_comm },
	{ .name = "dso",
	  .header = "Shared Object",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_SITE,
	  .print = print_dso },
	{ .name = "symbol",
	  .header = "Symbol",
	  .room = ROOM_LARGE,
	  .scope = SCOPE_SITE,
	  .print = print_symbol,
	  .identify = identify_symbol,
	  .ragged = true },
	{ .name = "cpu",
	  .header = "CPU",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_CPUS,
	  .print = print_cpu },
	{ .name = "srcline",
	  .header = "Source:Line",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_LINES,
	  .print = print_srcline,
	  .ragged = true },
	{ .name = "srcfile",
	  .header = "Source File",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_LINES,
	  .print = print_srcfile,
	  .ragged = true },
	{ .name = "tid",
	  .header = "    Tid:Command",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_CONTEXT,
	  .print = print_tid },
	{ .name = "tgid",
	  .header = "   Tgid:Command",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_CONTEXT,
	  .print = print_tgid },
	{ .name = "tier",
	  .header = "Tier",
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_TIERS,
	  .print = print_tier },
	{ .name = "lang", .header = "Lang", .scope = SCOPE_SITE, .print = print_lang },
	{ .name = "dso_from",
	  .header = "Source Shared Object",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_BRANCHES,
	  .print = print_dso },
	{ .name = "dso_to",
	  .header = "Target Shared Object",
	  .room = ROOM_SMALL,
	  .scope = SCOPE_TARGET,
	  .needs = NEEDS_BRANCHES,
	  .print = print_dso },
	{ .name = "symbol_from",
	  .header = "Source Symbol",
	  .room = ROOM_LARGE,
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_BRANCHES,
	  .print = print_symbol,
	  .identify = identify_symbol,
	  .ragged = true },
	{ .name = "symbol_to",
	  .header = "Target Symbol",
	  .room = ROOM_LARGE,
	  .scope = SCOPE_TARGET,
	  .needs = NEEDS_BRANCHES,
	  .print = print_symbol,
	  .identify = identify_symbol,
	  .ragged = true },
	{ .name = "srcline_from",
	  .header = "From Source:Line",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_SITE,
	  .needs = NEEDS_BRANCHES | NEEDS_LINES,
	  .print = print_srcline,
	  .ragged = true },
	{ .name = "srcline_to",
	  .header = "To Source:Line",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_TARGET,
	  .needs = NEEDS_BRANCHES | NEEDS_LINES,
	  .print = print_srcline,
	  .ragged = true },
	{ .name = "mispredict",
	  .header = "Branch Mispredicted",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_BRANCHES,
	  .print = print_mispredict },
	{ .name = "cycles",
	  .header = "Basic Block Cycles",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_BRANCHES,
	  .print = print_cycles },
	{ .name = "symbol_size",
	  .header = "Symbol size",
	  .scope = SCOPE_SITE,
	  .print = print_symbol_size },
	{ .name = "parent",
	  .header = "Parent symbol",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_PARENTS,
	  .print = print_parent },
	{ .name = "time",
	  .header = "Time",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_TIMES,
	  .print = print_time,
	  .ragged = true },
	{ .name = "cgroup",
	  .header = "Cgroup",
	  .room = ROOM_MEDIUM,
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_CGROUPS,
	  .print = print_cgroup },
	{ .name = "trace",
	  .header = "Trace output",
	  .room = ROOM_LARGE,
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_PAYLOADS,
	  .print = print_trace,
	  .ragged = true },
	{ .name = "pmu", .header = "PMU", .scope = SCOPE_CONTEXT, .print = print_pmu },
	{ .name = "state",
	  .header = "State",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_STATES,
	  .print = print_state },
	{ .name = "parallelism",
	  .header = "Parallelism",
	  .scope = SCOPE_CONTEXT,
	  .needs = NEEDS_PARALLELISM,
	  .print = print_parallelism,
	  .right_aligned = true },
};

const struct sort_table usual_sort_keys = { sort_keys, ARRAY_SIZE(sort_keys) };

const struct sort_key *sort_table__find(const struct sort_table *table, const char *name)
{
	for (size_t i = 0; *name && i < table->nr; i++) {
		if (!strncasecmp(table->keys[i].name, name, strlen(name)))
			return &table->keys[i];
	}
	return NULL;
}

struct sort_key sort_key__of_field(const char *name)
{
	const char *dot = strrchr(name, '.');

	return (struct sort_key){ .name = name,
				  .header = dot ? dot + 1 : name,
				  .room = ROOM_MEDIUM,
				  .scope = SCOPE_CONTEXT,
				  .needs = NEEDS_PAYLOADS,
				  .print = print_field,
				  .ragged = true };
}

bool sort_key__fits_event(const struct sort_key *key, const struct evsel *evsel,
			  struct tracing_data *tracing)
{
	size_t event_len = key->header == key->name ? 0 : key->header - key->name - 1;

	return evsel->attr.type == PERF_TYPE_TRACEPOINT &&
	       memmem(evsel->name, strlen(evsel->name), key->name, event_len) &&
	       tracing_data__has_field(tracing, evsel->attr.config, key->header);
}

void sort_keys__list(struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		buf__printf(out, "%s%s", i ? ", " : "", sort_keys[i].name);
	for (size_t i = 0; i < access_sort_keys.nr; i++)
		buf__printf(out, ", %s", access_sort_keys.keys[i].name);
}
