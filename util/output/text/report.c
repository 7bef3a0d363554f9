// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/report.h"

#include <math.h>

#include "output/amount.h"
#include "output/notes.h"
#include "output/percent.h"
#include "output/shorten.h"

#define PERCENT_WIDTH	  8
#define NUMBER_WIDTH	  12
#define HIERARCHY_INDENT  3
#define ENTRIES_PER_BLOCK 64
#define FEW_ENTRIES	  1000
/* As in perf, an entry below the limit widens a column too; but not by a name longer than this. */
#define MAX_UNSEEN_WIDTH 64

static u64 hist_stat__figure(const struct hist_stat *stat, enum column_kind kind)
{
	switch (kind) {
	case COLUMN_CHILDREN:
	case COLUMN_DURATION:
		return stat->total;
	case COLUMN_KERNEL_OVERHEAD:
		return stat->kernel_period;
	case COLUMN_USER_OVERHEAD:
		return stat->period - stat->kernel_period;
	case COLUMN_LATENCY_CHILDREN:
		return stat->total_latency;
	case COLUMN_LATENCY:
		return stat->latency;
	case COLUMN_SAMPLES:
		return stat->count;
	default:
		return stat->period;
	}
}

static void add_duration(const struct evsel *evsel, u64 period, int width, struct buf *out)
{
	if (evsel__counts_time(evsel))
		buf__printf(out, "%*.3f s", max(width - 2, 0), (double)period / NSEC_PER_SEC);
	else
		buf__field(out, "-", width);
}

static void report_table__figure(const struct report_table *table, enum column_kind kind,
				 const struct hist_stat *stats, int width, struct buf *out)
{
	const struct report_options *options = &table->layout->options;
	int each = options->separator ? 0 : width / (int)table->hists->options.nr_events;

	for (u32 i = 0; i < table->hists->options.nr_events; i++) {
		const struct hist_stat *all = &table->hists->totals[i];
		u64 figure = hist_stat__figure(&stats[i], kind);
		u64 whole = BIT(kind) & LATENCY_COLUMNS ? all->latency : all->period;

		buf__putc(out, ' ');
		if (kind == COLUMN_SAMPLES || kind == COLUMN_PERIOD)
			buf__udec(out, figure, max(each - 1, 0));
		else if (kind == COLUMN_DURATION)
			add_duration(hists__event(table->hists)[i].evsel, figure, max(each - 1, 0),
				     out);
		else
			percent__print(percent__of(figure, whole), max(each - 2, 0),
				       options->colour, out);
	}
}

static struct key_column report_table__key_column(const struct report_table *table, size_t index)
{
	const struct report_layout *layout = table->layout;

	return (struct key_column){ .key = layout->hists.keys[layout->columns[index].key],
				    .width = table->widths[index],
				    .overflow = table->overflows[index] };
}

/* A separator inside a value would split it, so as in perf it becomes a dot. */
static void report_table__text(const struct report_table *table, size_t index, const char *text,
			       struct buf *out)
{
	const char *separator = table->layout->options.separator;
	struct key_column column = report_table__key_column(table, index);
	size_t start = out->len;
	int taken;

	if (column.key->right_aligned) {
		buf__field(out, text, column.width);
		return;
	}
	taken = key_column__add_text(&column, text, out);
	for (size_t i = start; separator && *separator && i < out->len; i++) {
		if (out->data[i] == *separator)
			out->data[i] = '.';
	}
	if (index + 1 < table->layout->nr_columns || !column.key->ragged)
		buf__fill(out, ' ', column.width - taken);
}

void report_table__add_entry(const struct report_table *table, const struct hist_entry *entry,
			     struct buf *out)
{
	const struct report_layout *layout = table->layout;
	const char *separator = layout->options.separator;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		size_t start;

		buf__puts(out, !separator ? "  " : i ? separator : "");
		start = out->len;
		if (column->kind == COLUMN_KEY) {
			report_table__text(table, i, entry->texts[column->key], out);
			continue;
		}
		report_table__figure(table, column->kind, entry->stats, table->widths[i], out);
		buf__fill(out, ' ', table->widths[i] - (ssize_t)(out->len - start));
	}
}

static void report_table__block(void *ctx, unsigned int worker __maybe_unused, size_t block,
				struct buf *out)
{
	const struct report_table *table = ctx;

	for (size_t i = block * ENTRIES_PER_BLOCK;
	     i < min((block + 1) * ENTRIES_PER_BLOCK, table->nr_entries); i++) {
		report_table__add_entry(table, table->entries[i], out);
		buf__putc(out, '\n');
		if (table->layout->hists.chains)
			callgraph__print(&table->layout->options.callgraph, table->hists,
					 table->entries[i], out);
	}
}

static bool report_table__reaches_limit(const struct report_table *table, size_t n)
{
	return percent__of(table->entries[n]->stats->total, table->hists->totals->period) >=
	       table->layout->options.percent_limit;
}

static size_t report_table__key_width(const struct report_table *table, size_t index)
{
	const struct sort_key *key = table->layout->hists.keys[index];
	size_t width = max(strlen(key->header), key->min_width);

	for (size_t n = 0; n < table->hists->sorted.nr; n++) {
		const char *text = table->entries[n]->texts[index];
		size_t len = key->width ? key->width(text) : strlen(text);

		if (len > width &&
		    (len <= MAX_UNSEEN_WIDTH || report_table__reaches_limit(table, n)))
			width = len;
	}
	return width;
}

static void report_table__narrow(struct report_table *table)
{
	const struct report_layout *layout = table->layout;
	struct key_column keys[MAX_COLUMNS];
	int room = layout->options.columns;
	size_t nr = 0;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		room -= COLUMN_GAP;
		if (layout->columns[i].kind == COLUMN_KEY)
			keys[nr++] = report_table__key_column(table, i);
		else
			room -= table->widths[i];
	}
	key_columns__narrow(keys, nr, layout->options.columns, room);
	for (size_t i = layout->nr_columns; i--;) {
		if (layout->columns[i].kind != COLUMN_KEY)
			continue;
		table->widths[i] = keys[--nr].width;
		table->overflows[i] = keys[nr].overflow;
	}
}

void report_table__init(struct report_table *table, const struct report_layout *layout,
			const struct hists *hists)
{
	*table = (struct report_table){ .layout = layout,
					.hists = hists,
					.entries = hists->sorted.items };

	for (size_t i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];
		size_t each = column->kind >= COLUMN_SAMPLES ? NUMBER_WIDTH : PERCENT_WIDTH;
		size_t width = column->kind == COLUMN_KEY ?
				       report_table__key_width(table, column->key) :
				       each * hists->options.nr_events;
		bool is_chosen = i < layout->widths.nr && layout->widths.items[i];

		table->widths[i] = is_chosen ? layout->widths.items[i] : width;
		table->overflows[i] = is_chosen ? OVERFLOW_CUT : OVERFLOW_WHOLE;
	}
	report_table__narrow(table);
}

void report_table__add_header(const struct report_table *table, const char *margin, struct buf *out)
{
	const struct report_layout *layout = table->layout;
	const char *separator = layout->options.separator;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		const struct column *column = &layout->columns[i];

		buf__printf(out, "%s%*.*s", i ? separator ?: "  " : margin,
			    column->kind == COLUMN_KEY ? -table->widths[i] : table->widths[i],
			    table->widths[i], report_layout__header(layout, column));
	}
}

static void report_table__header(const struct report_table *table, struct buf *out)
{
	const struct report_layout *layout = table->layout;

	report_table__add_header(table, "# ", out);
	buf__putc(out, '\n');
	if (layout->options.separator)
		return;
	for (size_t i = 0; i < layout->nr_columns; i++) {
		buf__puts(out, i ? "  " : "# ");
		buf__fill(out, '.', table->widths[i]);
	}
	buf__puts(out, "\n#\n");
}

/* Says how the time divides, if the samples have states. */
static void hists__add_states(const struct hists *hists, const char *between, struct buf *out)
{
	u64 all = 0;

	for (int state = STATE_RUNNING; state < NR_THREAD_STATES; state++)
		all += hists->by_state[state];
	if (!all)
		return;
	buf__printf(out, "%s%s time: %.3f s", between,
		    hists__event(hists)->evsel->counts_waits ? "Waiting" : "Thread",
		    (double)all / NSEC_PER_SEC);
	for (int state = STATE_RUNNING; state < NR_THREAD_STATES; state++) {
		if (hists->by_state[state])
			buf__printf(out, ", %.2f%% %s", percent__of(hists->by_state[state], all),
				    thread_state__name(state));
	}
}

void report_table__add_title(const struct report_table *table, const char *between, struct buf *out)
{
	const struct hists *hists = table->hists;
	const struct view_event *first = hists__event(hists);
	const char *unit = " KMG";
	u64 count = 0, period = 0;

	for (u32 i = 0; i < hists->options.nr_events; i++) {
		count += hists->totals[i].count;
		period += hists->totals[i].period;
	}
	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	buf__printf(out, "Samples: %" PRIu64 "%c of event%s '", count, *unit,
		    hists->options.nr_events > 1 ? "s" : "");
	if (hists->options.nr_events > 1) {
		const char *name = first->group_name && strcmp(first->group_name, "{anon_group}") ?
					   first->group_name :
					   "anon group";

		if (first->nr_members) {
			buf__add_printable(out, name, strlen(name));
			buf__puts(out, " { ");
		}
		for (u32 i = 0; i < hists->options.nr_events; i++)
			buf__printf(out, "%s%s", i ? ", " : "", first[i].name);
		buf__puts(out, first->nr_members ? " }" : "");
	} else {
		buf__puts(out, first->name);
	}
	buf__putc(out, '\'');
	if (table->layout->options.times)
		buf__printf(out, " (time slices: %s)", table->layout->options.times);
	buf__printf(out, "%s%s: %" PRIu64, between,
		    table->layout->options.memory ? "Total weight " : "Event count (approx.)",
		    period);
	hists__add_states(hists, between, out);
	for (u32 i = 0; i < hists->options.nr_events; i++) {
		if (first[i].nr_parts == 1)
			continue;
		if (hists->options.nr_events > 1)
			buf__printf(out, "%sPMUs of %s: ", between, first[i].name);
		else
			buf__printf(out, "%sPMUs: ", between);
		view_events__add_shares(&hists->profile->events, &first[i], out);
	}
}

static int compare_by_texts(const void *left, const void *right)
{
	return hist_entry__compare_texts(*(struct hist_entry *const *)left,
					 *(struct hist_entry *const *)right, 0);
}

/* Numbers go by their value, and before all that is none. */
static int compare_cells(const char *a, const char *b)
{
	char *a_end, *b_end;
	long double x = strtold(a, &a_end), y = strtold(b, &b_end);
	bool a_counts = a_end > a && !*a_end && isfinite(x),
	     b_counts = b_end > b && !*b_end && isfinite(y);

	if (a_counts != b_counts)
		return a_counts ? -1 : 1;
	if (a_counts && x != y)
		return compare(x, y);
	return strcmp(a, b);
}

/* Column by column: figures fall, texts rise. */
static int compare_by_columns(const void *left, const void *right, void *ctx)
{
	const struct hist_entry *a = *(struct hist_entry *const *)left,
				*b = *(struct hist_entry *const *)right;
	const struct report_table *table = ctx;
	int order = 0;

	for (size_t i = 0; !order && i < table->layout->nr_columns; i++) {
		const struct column *column = &table->layout->columns[i];

		if (column->kind == COLUMN_KEY) {
			order = compare_cells(a->texts[column->key], b->texts[column->key]);
			continue;
		}
		for (u32 n = 0; !order && n < table->hists->options.nr_events; n++)
			order = compare(hist_stat__figure(&b->stats[n], column->kind),
					hist_stat__figure(&a->stats[n], column->kind));
	}
	return order;
}

void report_table__order(const struct report_table *table, size_t nr)
{
	if (table->layout->own_fields && nr)
		qsort_r(table->entries, nr, sizeof(*table->entries), compare_by_columns,
			(void *)table);
}

/* The entries that agree on the keys down to one level of a hierarchy. */
struct family {
	struct hist_entry **entries;
	size_t nr;
	struct hist_stat *stats;
	u64 weight;
};

static int compare_families(const void *left, const void *right)
{
	const struct family *a = left, *b = right;

	return compare(b->weight, a->weight) ?: compare(a->entries, b->entries);
}

static void report_table__level(const struct report_table *table, struct hist_entry **entries,
				size_t nr, size_t level, struct buf *out)
{
	const struct report_layout *layout = table->layout;
	const struct hists *hists = table->hists;
	VEC(struct family) families = { 0 };
	struct arena arena = { 0 };
	bool deepest = level + 1 == layout->hists.nr_keys;

	for (size_t i = 0; i < nr; i++) {
		if (!i || deepest || strcmp(entries[i]->texts[level], entries[i - 1]->texts[level]))
			vec__push(&families,
				  (struct family){
					  .entries = &entries[i],
					  .stats = arena__alloc(
						  &arena, hists->options.nr_events *
								  sizeof(struct hist_stat)) });
		vec__last(&families)->nr++;
		vec__last(&families)->weight +=
			hist_stat__weight(entries[i]->stats, &hists->options);
		for (u32 n = 0; n < hists->options.nr_events; n++)
			hist_stat__merge(&vec__last(&families)->stats[n], &entries[i]->stats[n]);
	}
	vec__sort(&families, compare_families);
	vec__for_each(family, &families) {
		size_t start;

		if (percent__of(family->stats->period, hists->totals->period) <
		    layout->options.percent_limit)
			continue;
		buf__fill(out, ' ', level * HIERARCHY_INDENT);
		for (size_t i = 0; i < layout->nr_columns; i++) {
			if (layout->columns[i].kind == COLUMN_KEY)
				continue;
			buf__puts(out, "  ");
			report_table__figure(table, layout->columns[i].kind, family->stats,
					     table->widths[i], out);
		}
		buf__fill(out, ' ', (layout->hists.nr_keys - 1) * HIERARCHY_INDENT + COLUMN_GAP);
		start = out->len;
		buf__puts(out, (*family->entries)->texts[level]);
		buf__shorten_to_line(out, start, layout->options.columns);
		buf__putc(out, '\n');
		if (!deepest)
			report_table__level(table, family->entries, family->nr, level + 1, out);
		else if (layout->hists.chains)
			callgraph__print(&layout->options.callgraph, hists, *family->entries, out);
	}
	vec__exit(&families);
	arena__exit(&arena);
}

static void report_table__hierarchy_header(const struct report_table *table, struct buf *out)
{
	const struct report_layout *layout = table->layout;
	size_t start = out->len + 2, figures;

	buf__puts(out, "# ");
	buf__fill(out, ' ', (layout->hists.nr_keys - 1) * HIERARCHY_INDENT);
	for (size_t i = 0; i < layout->nr_columns; i++) {
		if (layout->columns[i].kind != COLUMN_KEY)
			buf__printf(out, "%*s  ", table->widths[i],
				    report_layout__header(layout, &layout->columns[i]));
	}
	figures = out->len - start;
	for (size_t i = 0; i < layout->hists.nr_keys; i++)
		buf__printf(out, "%s%s", i ? " / " : "", layout->hists.keys[i]->header);
	start = out->len - start - figures;
	buf__puts(out, "\n# ");
	buf__fill(out, '.', (ssize_t)figures - 2);
	buf__puts(out, "  ");
	buf__fill(out, '.', start);
	buf__puts(out, "\n#\n");
}

/* Moves the entries that reach it to the front. The limit is of overhead, whatever their order. */
static void report_table__apply_limit(struct report_table *table)
{
	for (size_t i = 0; i < table->hists->sorted.nr; i++) {
		struct hist_entry *entry = table->entries[i];

		if (!report_table__reaches_limit(table, i))
			continue;
		table->entries[i] = table->entries[table->nr_entries];
		table->entries[table->nr_entries++] = entry;
	}
}

int report__print_table(const struct report_layout *layout, struct hists *hists, int fd)
{
	unsigned int nr_workers = 1;
	struct report_table table;
	struct buf out = { 0 };
	int ret;

	report_table__init(&table, layout, hists);
	if (!layout->options.quiet) {
		buf__puts(&out, "# ");
		report_table__add_title(&table, "\n# ", &out);
		if (layout->options.memory)
			buf__printf(&out, "\n# Sort order   : %s", layout->sort_order);
		buf__puts(&out, "\n#\n");
		(layout->options.hierarchy ? report_table__hierarchy_header :
					     report_table__header)(&table, &out);
	}
	if (layout->options.hierarchy) {
		vec__sort(&hists->sorted, compare_by_texts);
		report_table__level(&table, table.entries, hists->sorted.nr, 0, &out);
	} else {
		report_table__apply_limit(&table);
		report_table__order(&table, table.nr_entries);
	}
	ret = buf__flush(&out, fd);
	buf__exit(&out);
	if (ret)
		return ret;
	if (layout->hists.chains || table.nr_entries > FEW_ENTRIES)
		nr_workers = parallel__workers();
	ret = parallel__write(nr_workers,
			      (table.nr_entries + ENTRIES_PER_BLOCK - 1) / ENTRIES_PER_BLOCK,
			      report_table__block, &table, fd);
	if (ret)
		return ret;
	return file__write_all(fd, "\n\n", 2);
}

static void add_elided(const struct hists_options *options, const char *what,
		       const struct strpool *names, struct buf *out)
{
	bool is_key = false;

	for (size_t i = 0; i < options->nr_keys; i++)
		is_key |= !strcmp(options->keys[i]->name, what);
	if (!is_key || names->strings.nr != 1)
		return;
	buf__printf(out, "# %s: ", what);
	buf__add_printable(out, strpool__str(names, 0), names->strings.items->size);
	buf__putc(out, '\n');
}

/* The notes go through all the rows too, and can be worked out while the tables are. */
struct report_notes {
	const struct profile *profile;
	struct buf text;
	struct task task;
};

static void report_notes__write(void *ctx)
{
	struct report_notes *notes = ctx;

	notes__print(notes->profile, "# ", &notes->text);
}

int report__print(const struct report_layout *layout, const struct profile *profile, int fd)
{
	const struct view_events *events = &profile->events;
	struct hists_options options = layout->hists;
	bool *sampled = xcalloc(events->list.nr, sizeof(*sampled));
	struct report_notes notes = { .profile = profile };
	struct buf out = { 0 };
	int ret;

	if (!layout->options.quiet) {
		task__start_beside(&notes.task, report_notes__write, &notes);
		add_elided(&options, "comm", &options.filter->comms, &out);
		add_elided(&options, "dso", &options.filter->dsos, &out);
		add_elided(&options, "symbol", &options.filter->symbols, &out);
		buf__printf(&out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			    profile->session->lost_samples);
	}
	ret = buf__flush(&out, fd);
	memset(sampled, layout->options.show_empty, events->list.nr);
	vec__for_each(context, &profile->contexts)
		sampled[profile__event(profile, context)->index] = true;
	for (; !ret && options.first_event < events->list.nr;
	     options.first_event += options.nr_events) {
		struct hists hists;

		options.nr_events = report_layout__table_size(layout, events, options.first_event);
		if (!memchr(sampled + options.first_event, true, options.nr_events))
			continue;
		hists__build(&hists, profile, &options);
		ret = report__print_table(layout, &hists, fd);
		hists__exit(&hists);
	}
	task__wait(&notes.task);
	if (!ret)
		ret = buf__flush(&notes.text, fd);
	buf__exit(&notes.text);
	buf__exit(&out);
	free(sampled);
	return ret;
}
