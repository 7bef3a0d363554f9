// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/report-layout.h"

#include <elf.h>

#include "base/str.h"
#include "profile/parallelism.h"
#include "profile/tracepoints.h"

#define KEY_SEPARATORS	     ", +{}"
#define MIN_SERIAL_PERCENT   99
#define MAX_WIDTH	     4096
#define DEFAULT_TIME_QUANTUM (100 * NSEC_PER_MSEC)
/* System calls and page faults, under their old names and their new. */
#define DEFAULT_PARENT "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault"
#define MEMORY_SORT_ORDER \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat"

#define OVERHEAD_COLUMNS (BIT(COLUMN_CHILDREN) | BIT(COLUMN_OVERHEAD))
#define CHILDREN_COLUMNS (BIT(COLUMN_CHILDREN) | BIT(COLUMN_LATENCY_CHILDREN))

/* What a layout is made from. */
struct planner {
	struct report_layout *layout;
	const struct recording *recording;
	struct tracing_data *tracing; /* may be NULL */
	/* A bit for each kind of column that --sort and --fields name, and what their keys need. */
	u32 sort_kinds, field_kinds, needs;
};

static const struct {
	const char *name, *header;
	bool yields; /* to a tracepoint's field of the same name */
} figures[] = {
	[COLUMN_CHILDREN] = { .name = "overhead_children", .header = "Children" },
	[COLUMN_OVERHEAD] = { .name = "overhead", .header = "Overhead" },
	[COLUMN_KERNEL_OVERHEAD] = { .name = "overhead_sys", .header = "sys" },
	[COLUMN_USER_OVERHEAD] = { .name = "overhead_us", .header = "usr" },
	[COLUMN_LATENCY_CHILDREN] = { .name = "latency_children",
				      .header = "Latency",
				      .yields = true },
	[COLUMN_LATENCY] = { .name = "latency", .header = "Latency", .yields = true },
	[COLUMN_SAMPLES] = { .name = "sample", .header = "Samples" },
	[COLUMN_PERIOD] = { .name = "period", .header = "Period" },
	[COLUMN_DURATION] = { .name = "duration", .header = "Duration", .yields = true },
};

static void report_layout__add_column(struct report_layout *layout, enum column_kind kind,
				      size_t key)
{
	for (size_t i = 0; i < layout->nr_columns; i++) {
		if (layout->columns[i].kind == kind && layout->columns[i].key == key)
			return;
	}
	layout->columns[layout->nr_columns++] = (struct column){ kind, key };
}

static const struct sort_key *planner__find_field(struct planner *planner, const char *name)
{
	struct arena *arena = &planner->layout->arena;
	struct sort_key key = sort_key__of_field(arena__strdup(arena, name));

	vec__for_each(evsel, &planner->recording->evsels) {
		if (planner->tracing && sort_key__fits_event(&key, evsel, planner->tracing))
			return memcpy(arena__alloc(arena, sizeof(key)), &key, sizeof(key));
	}
	return NULL;
}

/* A tracepoint's "ret" or "lock" is not to be taken for the start of a rarer key's name. */
static const struct sort_key *planner__find_key(struct planner *planner, const char *name)
{
	const struct sort_key *key = sort_table__find(&usual_sort_keys, name);

	if (!key || key->needs & (NEEDS_STATES | NEEDS_PARALLELISM))
		key = planner__find_field(planner, name) ?: key;
	return key ?: sort_table__find(&access_sort_keys, name);
}

/* COLUMN_KEY if @name is no figure's. */
static enum column_kind planner__find_figure(struct planner *planner, const char *name)
{
	if (!strcmp(name, "samples"))
		return COLUMN_SAMPLES;
	for (size_t kind = COLUMN_CHILDREN; kind < ARRAY_SIZE(figures); kind++) {
		if (!strcmp(name, figures[kind].name) &&
		    !(figures[kind].yields && planner__find_field(planner, name)))
			return kind;
	}
	return COLUMN_KEY;
}

/* Returns a bit for each kind of column in @list, which may be NULL. */
static u32 planner__survey(struct planner *planner, const char *list)
{
	str_vec names = { 0 };
	u32 kinds = 0;

	str__split(list ?: "", KEY_SEPARATORS, &planner->layout->arena, &names);
	vec__for_each(name, &names) {
		const struct sort_key *key = planner__find_key(planner, *name);

		kinds |= BIT(planner__find_figure(planner, *name));
		planner->needs |= key ? key->needs : 0;
	}
	vec__exit(&names);
	return kinds;
}

static int planner__add(struct planner *planner, const char *name, struct error *err)
{
	struct report_layout *layout = planner->layout;
	struct hists_options *hists = &layout->hists;
	const struct sort_key *key = planner__find_key(planner, name);
	enum column_kind kind = planner__find_figure(planner, name);
	struct buf known = { 0 };
	size_t index = 0;

	if (kind != COLUMN_KEY) {
		report_layout__add_column(layout, kind, 0);
		return 0;
	}
	if (!key) {
		sort_keys__list(&known);
		error__format(err,
			      "sort key '%s' is not supported; use overhead, sample, period, %s%s",
			      name, buf__str(&known),
			      planner->tracing ? ", or a tracepoint's field" : "");
		buf__exit(&known);
		return -EINVAL;
	}
	while (index < hists->nr_keys && strcmp(hists->keys[index]->name, key->name))
		index++;
	if (index == MAX_SORT_KEYS)
		return error__set(err, -E2BIG, "more than %d sort keys; use fewer", MAX_SORT_KEYS);
	hists->nr_keys = max(hists->nr_keys, index + 1);
	hists->keys[index] = key;
	report_layout__add_column(layout, COLUMN_KEY, index);
	return 0;
}

static int planner__add_list(struct planner *planner, const char *list, struct error *err)
{
	struct arena arena = { 0 };
	str_vec names = { 0 };
	int ret = 0;

	str__split(list, KEY_SEPARATORS, &arena, &names);
	for (size_t i = 0; !ret && i < names.nr; i++)
		ret = planner__add(planner, names.items[i], err);
	vec__exit(&names);
	arena__exit(&arena);
	return ret;
}

static bool recording__has_only_tracepoints(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (!evsel__is_dummy(evsel) && (evsel->attr.type != PERF_TYPE_TRACEPOINT ||
						!evsel__has(evsel, PERF_SAMPLE_RAW)))
			return false;
	}
	return true;
}

static const char *planner__usual_keys(const struct planner *planner, bool branches)
{
	u16 machine = planner->recording->env.machine;

	/* Only these processors give a third latency. */
	if (planner->layout->options.memory)
		return machine == EM_X86_64 || machine == EM_386 || machine == EM_PPC64 ?
			       MEMORY_SORT_ORDER ",local_p_stage_cyc" :
			       MEMORY_SORT_ORDER;
	if (branches)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (recording__has_wall(planner->recording))
		return "comm,state,dso,symbol";
	if (planner->tracing && recording__has_only_tracepoints(planner->recording))
		return "trace";
	return "comm,dso,symbol";
}

static bool planner__asks_for_latency(const struct planner *planner)
{
	const struct report_layout *layout = planner->layout;

	return layout->options.latency || layout->hists.filter->parallelism.nr ||
	       planner->needs & NEEDS_PARALLELISM ||
	       (planner->sort_kinds | planner->field_kinds) & LATENCY_COLUMNS;
}

/* Adds the shares that lead a report. As in perf, --sort can name them in place of the usual. */
static void planner__add_shares(struct planner *planner)
{
	struct report_layout *layout = planner->layout;
	u32 named = layout->options.latency ? 0 : planner->sort_kinds;
	enum column_kind shares[2][2] = { { COLUMN_CHILDREN, COLUMN_OVERHEAD },
					  { COLUMN_LATENCY_CHILDREN, COLUMN_LATENCY } };
	size_t first = layout->options.latency, nr = 1;
	bool asks = planner__asks_for_latency(planner);

	if (named & LATENCY_COLUMNS && !(named & OVERHEAD_COLUMNS)) {
		layout->hists.children &= !!(named & BIT(COLUMN_LATENCY_CHILDREN));
		return;
	}
	layout->offers_latency = !asks && recording__is_for_latency(planner->recording);
	if (!(named & OVERHEAD_COLUMNS) && (asks || layout->offers_latency))
		nr = 2;
	for (size_t self = !layout->hists.children; self < 2; self++) {
		for (size_t i = 0; i < nr; i++)
			report_layout__add_column(layout, shares[(first + i) % 2][self], 0);
	}
}

static int planner__add_columns(struct planner *planner, bool branches, struct error *err)
{
	struct report_layout *layout = planner->layout;
	const struct report_options *options = &layout->options;
	const char *usual = planner__usual_keys(planner, branches);
	bool own_fields = layout->own_fields;
	bool adds_keys = options->sort && options->sort[0] == '+';
	const struct {
		bool wanted;
		const char *list;
	} columns[] = {
		{ .wanted = !own_fields && recording__has_wall(planner->recording),
		  .list = "duration" },
		{ .wanted = !own_fields && options->show_utilization,
		  .list = "overhead_sys,overhead_us" },
		{ .wanted = !own_fields && options->show_samples, .list = "sample" },
		{ .wanted = !own_fields && options->show_period, .list = "period" },
		{ .wanted = options->fields, .list = options->fields },
		{ .wanted = adds_keys || (!options->sort && !own_fields), .list = usual },
		{ .wanted = options->sort, .list = options->sort },
		{ .wanted = !own_fields && options->parent, .list = "parent" },
	};

	planner->sort_kinds = planner__survey(planner, options->sort);
	planner->field_kinds = planner__survey(planner, options->fields);
	if (planner__asks_for_latency(planner) &&
	    recording__check_parallelism(planner->recording, err))
		return -EINVAL;
	/* Callers have entries only where a column shows their share. */
	if (own_fields)
		layout->hists.children &= !!(planner->field_kinds & CHILDREN_COLUMNS);
	else
		planner__add_shares(planner);
	layout->sort_order = options->sort ?: usual;
	if (adds_keys)
		layout->sort_order =
			arena__printf(&layout->arena, "%s,%s", usual, options->sort + 1);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		int ret = columns[i].wanted ? planner__add_list(planner, columns[i].list, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

static int report_layout__add_columns(struct report_layout *layout,
				      const struct recording *recording, bool branches,
				      struct error *err)
{
	struct planner planner = { .layout = layout,
				   .recording = recording,
				   .tracing = env__has(&recording->env, FEATURE_TRACING_DATA) ?
						      tracepoints__open(recording, NULL) :
						      NULL };
	int ret = planner__add_columns(&planner, branches, err);

	tracing_data__delete(planner.tracing);
	return ret;
}

/* As in perf, a column that a filter leaves only one value in is left out. */
static void report_layout__elide(struct report_layout *layout, const struct filter *filter)
{
	struct column kept[MAX_COLUMNS];
	size_t nr = 0, nr_keys = 0;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		const char *name =
			column->kind == COLUMN_KEY ? layout->hists.keys[column->key]->name : "";

		if ((!strcmp(name, "comm") && filter->comms.strings.nr == 1) ||
		    (!strcmp(name, "dso") && filter->dsos.strings.nr == 1) ||
		    (!strcmp(name, "symbol") && filter->symbols.strings.nr == 1))
			continue;
		kept[nr++] = *column;
		nr_keys += column->kind == COLUMN_KEY;
	}
	if (nr_keys && !layout->options.hierarchy) {
		memcpy(layout->columns, kept, nr * sizeof(*kept));
		layout->nr_columns = nr;
	}
}

/* Settles what the columns of latency ask of the entries, and returns whether there are any. */
static bool report_layout__weigh_by_latency(struct report_layout *layout)
{
	u32 shares = 0;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		u32 kind = BIT(layout->columns[i].kind);

		if (!shares)
			layout->hists.by_latency = kind & LATENCY_COLUMNS;
		shares |= kind & (LATENCY_COLUMNS | OVERHEAD_COLUMNS);
	}
	return shares & LATENCY_COLUMNS;
}

static int parse_widths(const char *text, u32_vec *widths, struct error *err)
{
	if (text && (strchr(text, '-') || str__to_list(text, MAX_WIDTH, widths)))
		return error__set(err, -EINVAL,
				  "--column-widths %s: give numbers separated by commas", text);
	return 0;
}

int report_layout__init(struct report_layout *layout, const struct report_options *options,
			const struct recording *recording, const struct filter *filter,
			struct profile_options *profile, struct error *err)
{
	struct callgraph_options *callgraph = &layout->options.callgraph;
	bool has_chains = recording__has_callchains(recording);
	bool has_branches = false, has_data = false, branches, children;
	unsigned int needs = options->memory ? NEEDS_DATA : 0;
	u64 access_fields = options->memory ? PERF_SAMPLE_DATA_SRC : 0;
	int ret;

	vec__for_each(evsel, &recording->evsels) {
		has_branches |= evsel__has(evsel, PERF_SAMPLE_BRANCH_STACK) &&
				!evsel__has_lbr_stack(evsel) && !evsel__is_dummy(evsel);
		has_data |= evsel__has(evsel, PERF_SAMPLE_DATA_SRC);
	}
	branches = options->branches < 0 ? has_branches && !options->memory &&
						   env__has(&recording->env, FEATURE_BRANCH_STACK) :
					   options->branches;
	*layout = (struct report_layout){ .options = *options,
					  .hists = { .filter = filter,
						     .relative = options->relative,
						     .chain_key = options->callgraph.key } };
	layout->own_fields = options->fields && options->fields[0] && options->fields[0] != '+';
	children = has_chains && !branches && !options->memory && !options->hierarchy &&
		   options->children;
	layout->hists.children = children;
	ret = report_layout__add_columns(layout, recording, branches, err);
	if (ret)
		return ret;
	ret = parse_widths(options->widths, &layout->widths, err);
	if (ret)
		return ret;
	for (size_t i = 0; i < layout->hists.nr_keys; i++) {
		needs |= layout->hists.keys[i]->needs;
		access_fields |= layout->hists.keys[i]->fields;
	}
	if (report_layout__weigh_by_latency(layout) || filter->parallelism.nr)
		needs |= NEEDS_PARALLELISM;
	if (options->memory && branches)
		return error__set(err, -EINVAL,
				  "--mem-mode and -b do not go together; leave one out");
	if (needs & NEEDS_DATA && !has_data)
		return error__set(
			err, -EINVAL,
			"%s: its samples do not say what memory they touched; record with -d",
			recording->path);
	if ((branches || needs & NEEDS_BRANCHES) && !has_branches)
		return error__set(err, -EINVAL,
				  "%s: it has no branch records to sort; record with -b",
				  recording->path);
	if (needs & NEEDS_BRANCHES && !branches)
		return error__set(err, -EINVAL, "sorting by branch needs -b");
	if (options->parent || filter->with_parent)
		needs |= NEEDS_PARENTS;
	if (needs & NEEDS_PARENTS && (!has_chains || branches))
		return error__set(err, -EINVAL,
				  "%s: it has no call chains to find a parent in; record with -g",
				  recording->path);
	if (needs & NEEDS_TIMES && !recording__samples_have(recording, PERF_SAMPLE_TIME))
		return error__set(err, -EINVAL,
				  "%s: its samples do not say their time; record with -T",
				  recording->path);
	if (needs & NEEDS_CGROUPS && !recording__samples_have(recording, PERF_SAMPLE_CGROUP))
		return error__set(
			err, -EINVAL,
			"%s: its samples do not say their cgroup; record with --all-cgroups",
			recording->path);
	if (needs & NEEDS_STATES && recording__check_states(recording, err))
		return -EINVAL;
	if (options->hierarchy && !layout->hists.nr_keys)
		return error__set(err, -EINVAL,
				  "--hierarchy needs a sort key; give one with --sort");
	report_layout__elide(layout, filter);

	layout->hists.chains = has_chains && !branches && callgraph->mode != CALLGRAPH_NONE;
	layout->hists.caller_first =
		callgraph->caller_first < 0 ? children : callgraph->caller_first;
	callgraph->skip_first = !options->fields && options->sort &&
				str__starts(options->sort, "sym") && !layout->hists.caller_first &&
				!profile->inlines;
	callgraph->colour = options->colour;
	callgraph->separator = options->separator;
	/* What has a separator is for a program to read. */
	if (options->separator)
		layout->options.columns = 0;
	callgraph->columns = layout->options.columns;
	profile->stacks = layout->hists.chains || layout->hists.children;
	profile->inlines &= profile->stacks || needs & NEEDS_PARENTS || profile->ignore_callees ||
			    profile->inline_self;
	profile->lines = needs & NEEDS_LINES ||
			 (layout->hists.chains && callgraph->key != CHAIN_BY_FUNCTION);
	/* Two recordings need not have the same files, and their names have to match. */
	profile->distinct_files = profile->lines && !profile->lasting_names;
	profile->cgroups = needs & NEEDS_CGROUPS;
	profile->parallelism = needs & NEEDS_PARALLELISM;
	profile->cpus = needs & NEEDS_CPUS;
	profile->parent = needs & NEEDS_PARENTS ? options->parent ?: DEFAULT_PARENT : NULL;
	profile->time_quantum =
		needs & NEEDS_TIMES ? options->time_quantum ?: DEFAULT_TIME_QUANTUM : 0;
	profile->payloads = needs & NEEDS_PAYLOADS;
	profile->branches = branches;
	profile->access_fields = access_fields;
	profile->weighted = options->memory;
	return 0;
}

static bool profile__is_serial(const struct profile *profile)
{
	u64 all = 0, alone = 0;

	vec__for_each(row, &profile->rows) {
		all += row->count;
		alone += profile->contexts.items[row->context].parallelism == 1 ? row->count : 0;
	}
	return alone * 100 >= all * MIN_SERIAL_PERCENT;
}

/* The latency of a program that hardly ever runs in parallel is just its overhead again. */
void report_layout__trim(struct report_layout *layout, const struct profile *profile)
{
	size_t nr = 0;

	if (!layout->offers_latency || !profile__is_serial(profile))
		return;
	for (size_t i = 0; i < layout->nr_columns; i++) {
		if (!(BIT(layout->columns[i].kind) & LATENCY_COLUMNS))
			layout->columns[nr++] = layout->columns[i];
	}
	layout->nr_columns = nr;
}

void report_layout__exit(struct report_layout *layout)
{
	vec__exit(&layout->widths);
	arena__exit(&layout->arena);
}

u32 report_layout__table_size(const struct report_layout *layout, const struct view_events *events,
			      u32 first)
{
	bool any_group = env__has(&events->recording->env, FEATURE_GROUP_DESC);
	u32 nr_members = events->list.items[first].nr_members;

	/* Asked for where there is no group, it makes one of all the events. */
	if (layout->options.group > 0 && !any_group)
		return events->list.nr - first;
	return layout->options.group && nr_members ? nr_members : 1;
}

const char *report_layout__header(const struct report_layout *layout, const struct column *column)
{
	if (column->kind == COLUMN_KEY)
		return layout->hists.keys[column->key]->header;
	return column->kind == COLUMN_OVERHEAD && layout->hists.children && !layout->own_fields ?
		       "Self" :
		       figures[column->kind].header;
}
