// SPDX-License-Identifier: GPL-2.0-only
#include "view/flame.h"

#include "profile/order.h"

#define FUNCTION_KEY_SIZE offsetof(struct flame_function, of_language)
#define PILE_BITS	  8
#define NR_PILES	  (1 << PILE_BITS)
#define FEW_CELLS	  32

/* Where a context's samples go. */
struct route {
	u32 series, root; /* NO_ID if the filter hides it */
	u32 only_mode;	  /* as a pair has it */
};

/* The rows of one series that lead to one node. */
struct column {
	u32 series, node; /* its key */
	size_t last_cell; /* an index in the flame's, plus one */
	u64 time;	  /* of a series of --wall, in the slice in hand */
};

struct adder {
	struct flame *flame;
	const struct profile *profile;
	const struct filter *filter;
	u32 *functions; /* the flame's id plus one, by the profile's */
	struct route *routes;
	INTERN(struct column) columns;
	u32 *column_by_row; /* NO_ID if the filter hides it */
	bool has_kernel_chains;
	const struct slice_log *log; /* the one whose spans are being read */
	u32 slice;		     /* the one in hand */
	size_t nr_earlier_cells;
	u32_vec timed_columns; /* those that have a ->time */
	/* By stack: the node that it leads to from the root that last asked. */
	struct flame_node *reached;
	struct u64map also_reached;
	u32_vec pending;
	struct buf scratch;
};

const char *function__lasting_dso(const struct profile *profile, const struct function *function)
{
	if (function->lang == LANG_JIT || function->lang == LANG_BPF)
		return function->lang == LANG_JIT ? "[JIT]" : "[BPF]";
	return function->dso == NO_ID ? "[unknown]" :
					profile__dso(profile, function->dso)->short_name;
}

/* A JIT inlines a call in one tier and not in the next, which would split the call in two. */
bool function__is_drawn_inlined(const struct function *function)
{
	return function->inlined && !function->of_language;
}

static u32 flame__string(struct flame *flame, const char *text)
{
	return strpool__intern(&flame->strings, text, strlen(text));
}

static u32 flame__node(struct flame *flame, u32 parent, u32 function)
{
	const struct flame_node node = { parent, function };

	return intern__id(&flame->nodes, &node, sizeof(node));
}

/* Addresses without a name would each be a sliver, so they go under their dso's. */
static u32 adder__function(struct adder *adder, u32 id)
{
	const struct function *function = &adder->profile->functions.items[id];
	struct flame_function key = { .kind = function__is_drawn_inlined(function) ?
						      FLAME_INLINED :
						      function->lang };
	const char *dso;

	if (adder->functions[id])
		return adder->functions[id] - 1;
	dso = function__lasting_dso(adder->profile, function);
	adder->scratch.len = 0;
	if (!function->name)
		buf__printf(&adder->scratch, dso[0] == '[' ? "%s" : "[%s]", dso);
	key.name = flame__string(adder->flame, function->name ?: buf__str(&adder->scratch));
	key.dso = flame__string(adder->flame, dso);
	adder->functions[id] = intern__id(&adder->flame->functions, &key, FUNCTION_KEY_SIZE) + 1;
	adder->flame->functions.items[adder->functions[id] - 1].of_language |=
		function->of_language;
	adder->flame->has_inlined |= function->inlined;
	return adder->functions[id] - 1;
}

static u32 adder__descend(struct adder *adder, u32 node, u32 id)
{
	const struct frame *frame = profile__frame(adder->profile, id);

	for (u32 n = frame->nr_sites; n--;)
		node = flame__node(
			adder->flame, node,
			adder__function(
				adder,
				adder->profile->sites.items[frame->first_site + n].function));
	return node;
}

static u32 adder__known_node(struct adder *adder, u32 root, u32 stack)
{
	if (adder->reached[stack].parent == root + 1)
		return adder->reached[stack].function;
	return u64map__get(&adder->also_reached, id_pair(root, stack));
}

static inline u32 adder__node(struct adder *adder, u32 root, u32 stack)
{
	u32 node = NO_ID;

	for (; stack != NO_ID && (node = adder__known_node(adder, root, stack)) == NO_ID;
	     stack = adder->profile->stacks.items[stack].caller)
		vec__push(&adder->pending, stack);
	for (node = node == NO_ID ? root : node; adder->pending.nr;) {
		stack = adder->pending.items[--adder->pending.nr];
		node = adder__descend(adder, node, adder->profile->stacks.items[stack].frame);
		if (adder->reached[stack].parent)
			*u64map__slot(&adder->also_reached, id_pair(root, stack)) = node;
		else
			adder->reached[stack] = (struct flame_node){ root + 1, node };
	}
	return node;
}

/* A node that is no function's. It is named by what the scratch has. */
static u32 adder__made_up_node(struct adder *adder, u32 parent, enum flame_kind kind)
{
	struct flame *flame = adder->flame;
	struct flame_function function = { .kind = kind };

	function.name = flame__string(flame, buf__str(&adder->scratch));
	function.dso = flame__string(flame, "");
	return flame__node(flame, parent,
			   intern__id(&flame->functions, &function, FUNCTION_KEY_SIZE));
}

static void adder__route(struct adder *adder, u32 id, bool is_baseline)
{
	const struct profile *profile = adder->profile;
	const struct context *context = &profile->contexts.items[id];
	struct flame *flame = adder->flame;
	struct flame_series series = { context->pid, context->tid, .is_baseline = is_baseline };
	const struct view_event *event = profile__event(profile, context);
	const struct flame_pair *pair = flame__pair(flame, event->name, is_baseline);
	const char *cut = context__cut_name(context, adder->has_kernel_chains);
	struct route *route = &adder->routes[id];

	route->series = NO_ID;
	if ((is_baseline && !pair) || !filter__passes_context(adder->filter, profile, context))
		return;
	adder->scratch.len = 0;
	profile__add_comm(profile, context->comm, context->tid, 0, &adder->scratch);
	series.comm = flame__string(flame, buf__str(&adder->scratch));
	series.event = pair ? pair->event : flame__string(flame, event->name);
	series.is_wall = evsel__is_wall(event->evsel);
	series.state = context->state;
	route->series = intern__id(&flame->series, &series, sizeof(series));
	route->only_mode = pair ? pair->only_mode : 0;
	route->root = adder__made_up_node(adder, NO_ID, FLAME_COMMAND);
	if (cut) {
		adder->scratch.len = 0;
		buf__printf(&adder->scratch, "[cut stack: %s]", cut);
		route->root = adder__made_up_node(adder, route->root, FLAME_CUT);
	}
}

static enum flame_mode row__mode(const struct row *row, const struct profile *profile)
{
	bool is_kernel = profile->contexts.items[row->context].left_kernel ||
			 profile__frame(profile, row->frame)->cpumode == PERF_RECORD_MISC_KERNEL;

	return is_kernel ? FLAME_MODE_KERNEL : FLAME_MODE_USER;
}

static void adder__place_row(struct adder *adder, u32 id)
{
	const struct row *row = &adder->profile->rows.items[id];
	const struct route *route = &adder->routes[row->context];
	struct column key = { .series = route->series };

	adder->column_by_row[id] = NO_ID;
	if (route->series == NO_ID ||
	    (route->only_mode && route->only_mode != row__mode(row, adder->profile)) ||
	    (adder->filter &&
	     !filter__passes(adder->filter, adder->profile, row->context, row->frame)))
		return;
	key.node = row->stack == NO_ID ? adder__descend(adder, route->root, row->frame) :
					 adder__node(adder, route->root, row->stack);
	adder->column_by_row[id] =
		intern__id(&adder->columns, &key, offsetof(struct column, last_cell));
}

static struct flame_cell *adder__new_cell(struct adder *adder, struct column *column)
{
	struct flame *flame = adder->flame;

	vec__push(&flame->cells,
		  (struct flame_cell){ .node = column->node,
				       .series_slice =
					       column->series * FLAME_SLICES + adder->slice });
	column->last_cell = flame->cells.nr;
	return vec__last(&flame->cells);
}

/* A column that has as much time as in the slice before makes that cell longer. */
static void adder__add_times(struct adder *adder)
{
	vec__for_each(id, &adder->timed_columns) {
		struct column *column = &adder->columns.items[*id];
		struct flame_cell *cell =
			column->last_cell ? &adder->flame->cells.items[column->last_cell - 1] :
					    NULL;

		if (!cell || cell->series_slice % FLAME_SLICES + cell->count != adder->slice ||
		    cell->period / cell->count != column->time)
			cell = adder__new_cell(adder, column);
		cell->period += column->time;
		cell->count++;
		column->time = 0;
	}
	adder->timed_columns.nr = 0;
}

/* Slices come one after the other, so a column's cell for this one is its last, or is new. */
static void adder__add_sum(void *ctx, struct slice_sum sum)
{
	struct adder *adder = ctx;
	struct flame *flame = adder->flame;
	struct flame_cell *cell;
	struct column *column;

	if (adder->column_by_row[sum.row] == NO_ID)
		return;
	column = &adder->columns.items[adder->column_by_row[sum.row]];
	if (flame->series.items[column->series].is_wall) {
		if (!column->time)
			vec__push(&adder->timed_columns, adder->column_by_row[sum.row]);
		column->time += sum.period;
		return;
	}
	if (column->last_cell <= adder->nr_earlier_cells)
		adder__new_cell(adder, column);
	cell = &flame->cells.items[column->last_cell - 1];
	cell->period += sum.period;
	cell->count += sum.count;
}

static void adder__add_rows(struct adder *adder)
{
	const struct profile *profile = adder->profile;

	for (u32 i = 0; i < profile->rows.nr; i++)
		adder__place_row(adder, i);
	for (u32 i = 0; !profile->slice_logs.nr && i < profile->rows.nr; i++)
		adder__add_sum(adder, (struct slice_sum){ i, profile->rows.items[i].period,
							  profile->rows.items[i].count });
	adder__add_times(adder);
	for (; adder->slice < profile->options.nr_slices; adder->slice++) {
		adder->nr_earlier_cells = adder->flame->cells.nr;
		vec__for_each(log, &profile->slice_logs)
			slice_log__read(log, adder->slice, adder__add_sum, adder);
		adder__add_times(adder);
	}
}

static void adder__add_span(void *ctx, struct sample_span span)
{
	struct adder *adder = ctx;
	u32 row = adder->log->rows.items[span.row];
	u64 first = adder->log->first_time;
	const struct column *column;

	if (row == NO_ID || adder->column_by_row[row] == NO_ID)
		return;
	column = &adder->columns.items[adder->column_by_row[row]];
	vec__push(&adder->flame->spans,
		  (struct flame_span){ max(span.start, first) - first, max(span.end, first) - first,
				       column->node, column->series });
}

static void adder__add_spans(struct adder *adder)
{
	size_t nr = 0;

	vec__for_each(log, &adder->profile->slice_logs)
		nr += log->spans.nr;
	vec__reserve(&adder->flame->spans, nr);
	vec__for_each(log, &adder->profile->slice_logs) {
		adder->log = log;
		adder->flame->span_stride = log->spans.stride;
		span_log__read(&log->spans, adder__add_span, adder);
	}
}

static void flame__list_events(struct flame *flame, const struct view_events *events)
{
	bool *listed = xcalloc(flame->strings.strings.nr, sizeof(*listed));

	vec__for_each(series, &flame->series)
		listed[series->event] |= !series->is_baseline;
	vec__for_each(event, &events->list) {
		u32 id = strpool__find(&flame->strings, event->name, strlen(event->name));

		if (id != NO_ID && listed[id]) {
			vec__push(&flame->events, strpool__str(&flame->strings, id));
			listed[id] = false;
		}
	}
	free(listed);
}

void flame__add(struct flame *flame, const struct profile *profile, const struct filter *filter,
		bool is_baseline)
{
	const struct recording *recording = &profile->session->recording;
	bool timed = profile->slice_logs.nr && profile->rows.nr;
	struct adder adder = {
		.flame = flame,
		.profile = profile,
		.filter = filter,
		.has_kernel_chains = profile__has_kernel_chains(profile),
		.functions = xcalloc(profile->functions.nr, sizeof(u32)),
		.routes = xcalloc(profile->contexts.nr, sizeof(struct route)),
		.column_by_row = xcalloc(profile->rows.nr, sizeof(u32)),
		.reached = xcalloc(profile->stacks.nr, sizeof(struct flame_node)),
	};

	for (u32 i = 0; i < profile->contexts.nr; i++)
		adder__route(&adder, i, is_baseline);
	adder.filter = filter__hides_any(filter) ? filter : NULL;
	adder__add_rows(&adder);
	flame->has_baseline |= is_baseline;
	if (is_baseline) {
		flame->baseline_duration = recording->last_time - recording__start_time(recording);
	} else {
		adder__add_spans(&adder);
		flame->duration = timed ? profile->slice_logs.items->duration : 0;
		flame__list_events(flame, &profile->events);
	}
	free(adder.functions);
	free(adder.routes);
	free(adder.reached);
	free(adder.column_by_row);
	intern__exit(&adder.columns);
	u64map__exit(&adder.also_reached);
	vec__exit(&adder.pending);
	vec__exit(&adder.timed_columns);
	buf__exit(&adder.scratch);
}

static int flame__compare_strings(const struct flame *flame, u32 a, u32 b)
{
	return a == b ? 0 :
			strcmp(strpool__str(&flame->strings, a), strpool__str(&flame->strings, b));
}

static int compare_functions(const void *left, const void *right, void *ctx)
{
	const struct flame *flame = ctx;
	const struct flame_function *a = &flame->functions.items[*(const u32 *)left],
				    *b = &flame->functions.items[*(const u32 *)right];
	int order = flame__compare_strings(flame, a->name, b->name);

	if (order)
		return order;
	order = flame__compare_strings(flame, a->dso, b->dso);
	if (order)
		return order;
	return compare(a->kind, b->kind);
}

static int compare_series(const void *left, const void *right, void *ctx)
{
	const struct flame *flame = ctx;
	const struct flame_series *a = &flame->series.items[*(const u32 *)left],
				  *b = &flame->series.items[*(const u32 *)right];
	int order = compare(a->is_baseline, b->is_baseline);

	if (order)
		return order;
	order = compare(id_pair(a->pid, a->tid), id_pair(b->pid, b->tid));
	if (order)
		return order;
	order = flame__compare_strings(flame, a->comm, b->comm);
	if (order)
		return order;
	return flame__compare_strings(flame, a->event, b->event) ?: compare(a->state, b->state);
}

/* Moves each of @nr items to its rank. */
static void permute(void *items, size_t nr, size_t size, const u32 *ranks)
{
	u8 *old = xmemdup(items, nr * size);

	for (size_t i = 0; i < nr; i++)
		memcpy((u8 *)items + ranks[i] * size, old + i * size, size);
	free(old);
}

static inline u64 flame_cell__key(const struct flame_cell *cell)
{
	return id_pair(cell->series_slice, cell->node);
}

static int compare_cells(const void *left, const void *right)
{
	return compare(flame_cell__key(left), flame_cell__key(right));
}

/*
 * The cells are most of a flame's memory, so they are sorted in place: dealt into piles by the
 * highest bits in which their keys differ, and then each pile likewise.
 */
static void cells__sort(struct flame_cell *cells, size_t nr)
{
	size_t next[NR_PILES] = { 0 }, ends[NR_PILES], total = 0;
	u64 varying = 0;
	int shift;

	for (size_t i = 1; i < nr; i++)
		varying |= flame_cell__key(&cells[i]) ^ flame_cell__key(cells);
	if (!varying)
		return;
	if (nr < FEW_CELLS) {
		qsort(cells, nr, sizeof(*cells), compare_cells);
		return;
	}
	shift = max(64 - __builtin_clzll(varying), PILE_BITS) - PILE_BITS;
	for (size_t i = 0; i < nr; i++)
		next[(flame_cell__key(&cells[i]) >> shift) % NR_PILES]++;
	for (size_t pile = 0; pile < NR_PILES; pile++) {
		ends[pile] = total += next[pile];
		next[pile] = total - next[pile];
	}
	for (size_t pile = 0, start = 0; pile < NR_PILES; start = ends[pile++]) {
		while (next[pile] < ends[pile]) {
			struct flame_cell cell = cells[next[pile]];
			size_t home = (flame_cell__key(&cell) >> shift) % NR_PILES;

			cells[next[pile]] = cells[next[home]];
			cells[next[home]++] = cell;
		}
		cells__sort(cells + start, ends[pile] - start);
	}
}

static u32 *flame__rank(struct flame *flame, size_t nr,
			int (*order)(const void *, const void *, void *))
{
	__autofree u32 *ids = ids__sort(nr, order, flame);

	return ranks__invert(ids, nr);
}

void flame__finish(struct flame *flame)
{
	__autofree u32 *functions = flame__rank(flame, flame->functions.nr, compare_functions);
	__autofree u32 *series = flame__rank(flame, flame->series.nr, compare_series);
	__autofree u32 *parents = xcalloc(flame->nodes.nr, sizeof(u32));
	__autofree u32 *keys = xcalloc(flame->nodes.nr, sizeof(u32));
	__autofree u32 *nodes = NULL;

	for (size_t i = 0; i < flame->nodes.nr; i++) {
		parents[i] = flame->nodes.items[i].parent;
		keys[i] = functions[flame->nodes.items[i].function];
	}
	nodes = tree__preorder(parents, keys, flame->nodes.nr);
	for (size_t i = 0; i < flame->nodes.nr; i++)
		flame->nodes.items[nodes[i]] =
			(struct flame_node){ parents[i] == NO_ID ? NO_ID : nodes[parents[i]],
					     keys[i] };
	for (size_t i = 0; i < flame->cells.nr; i++) {
		struct flame_cell *cell = &flame->cells.items[i];

		cell->node = nodes[cell->node];
		cell->series_slice = series[cell->series_slice / FLAME_SLICES] * FLAME_SLICES +
				     cell->series_slice % FLAME_SLICES;
	}
	vec__for_each(span, &flame->spans) {
		span->node = nodes[span->node];
		span->series = series[span->series];
	}
	cells__sort(flame->cells.items, flame->cells.nr);
	permute(flame->functions.items, flame->functions.nr, sizeof(struct flame_function),
		functions);
	permute(flame->series.items, flame->series.nr, sizeof(struct flame_series), series);
}

bool flame__is_wall(const struct flame *flame, const char *event)
{
	u32 name = strpool__find(&flame->strings, event, strlen(event));

	vec__for_each(series, &flame->series) {
		if (series->event == name && series->is_wall)
			return true;
	}
	return false;
}

u64 *flame__weights(const struct flame *flame, const char *event, bool is_baseline, bool periods)
{
	u64 *weights = xcalloc(flame->nodes.nr, sizeof(*weights));
	u32 name = strpool__find(&flame->strings, event, strlen(event));

	vec__for_each(cell, &flame->cells) {
		const struct flame_series *series =
			&flame->series.items[cell->series_slice / FLAME_SLICES];

		if (series->is_baseline == is_baseline && series->event == name)
			weights[cell->node] +=
				periods || series->is_wall ? cell->period : cell->count;
	}
	return weights;
}

u64 *flame__state_weights(const struct flame *flame, const char *event, enum thread_state state)
{
	u64 *weights = xcalloc(flame->nodes.nr, sizeof(*weights));
	u32 name = strpool__find(&flame->strings, event, strlen(event));

	vec__for_each(cell, &flame->cells) {
		const struct flame_series *series =
			&flame->series.items[cell->series_slice / FLAME_SLICES];

		if (!series->is_baseline && series->event == name && series->state == state)
			weights[cell->node] += cell->period;
	}
	return weights;
}

void flame__exit(struct flame *flame)
{
	strpool__exit(&flame->strings);
	intern__exit(&flame->functions);
	intern__exit(&flame->nodes);
	intern__exit(&flame->series);
	vec__exit(&flame->cells);
	vec__exit(&flame->spans);
	vec__exit(&flame->pairs);
	vec__exit(&flame->events);
}
