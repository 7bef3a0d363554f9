// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/diff.h"

#include <math.h>

#include "output/amount.h"
#include "output/percent.h"
#include "output/text/key-columns.h"
#include "view/flame.h"

/* Standard errors. One unchanged entry in 2,000 gets this far by chance. */
#define NOISE_LIMIT  3.5
#define FIGURE_WIDTH 9
#define PERIOD_WIDTH 14

struct pair {
	const char *texts[MAX_SORT_KEYS];
	u64 periods[2], counts[2];
	double shares[2], weight;
	bool significant;
};

struct comparison {
	const struct hists *sides[2];
	const struct diff_options *options;
	size_t nr_keys;
	struct strpool keys;
	VEC(struct pair) pairs;
	struct key_column columns[MAX_SORT_KEYS];
};

static void comparison__add(struct comparison *comparison, int side, const struct hist_entry *entry)
{
	const struct hists *hists = comparison->sides[side];
	struct pair pair = { 0 };
	struct buf key = { 0 };
	u32 id;

	for (size_t i = 0; i < comparison->nr_keys; i++) {
		bool is_dso = !strcmp(hists->options.keys[i]->name, "dso");

		pair.texts[i] =
			is_dso ?
				function__lasting_dso(hists->profile,
						      profile__function(hists->profile,
									entry->example.spot.site)) :
				entry->texts[i];
		buf__add(&key, pair.texts[i], strlen(pair.texts[i]) + 1);
	}
	id = strpool__intern(&comparison->keys, key.data, key.len);
	if (id == comparison->pairs.nr)
		vec__push(&comparison->pairs, pair);
	comparison->pairs.items[id].periods[side] += entry->stats->total;
	comparison->pairs.items[id].counts[side] += entry->stats->total_count;
	buf__exit(&key);
}

/* The test of two proportions, on sample counts. */
static void comparison__judge(const struct comparison *comparison, struct pair *pair)
{
	const struct hist_stat *before = comparison->sides[0]->totals,
			       *after = comparison->sides[1]->totals;
	double n = (double)max(before->count, 1), m = (double)max(after->count, 1);
	double pooled = (double)(pair->counts[0] + pair->counts[1]) / (n + m);
	double error = sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
	double change = fabs((double)pair->counts[1] / m - (double)pair->counts[0] / n) -
			(1 / n + 1 / m) / 2;

	pair->shares[0] = percent__of(pair->periods[0], before->period);
	pair->shares[1] = percent__of(pair->periods[1], after->period);
	pair->significant = change > NOISE_LIMIT * error;
	pair->weight = pair->shares[1] - pair->shares[0];
	if (comparison->options->mode == DIFF_DELTA_ABS)
		pair->weight = fabs(pair->weight);
	else if (comparison->options->mode == DIFF_RATIO)
		pair->weight =
			pair->periods[0] ? (double)pair->periods[1] / (double)pair->periods[0] : -1;
}

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;
	int order = compare(b->weight, a->weight) ?: compare(b->shares[0], a->shares[0]);

	for (size_t i = 0; !order && i < MAX_SORT_KEYS && a->texts[i]; i++)
		order = strcmp(a->texts[i], b->texts[i]);
	return order;
}

/* Adds a cell and what comes before it. */
static void comparison__cell(const struct comparison *comparison, const char *text, int width,
			     struct buf *out)
{
	const char *separator = comparison->options->separator;
	bool first = !out->len || out->data[out->len - 1] == '\n';

	buf__puts(out, !separator ? "  " : first ? "" : separator);
	if (!separator)
		buf__field(out, text, width);
	for (; separator && *text; text++)
		buf__putc(out, *text == *separator ? '.' : *text);
}

static void comparison__key_cell(const struct comparison *comparison, size_t key, const char *text,
				 struct buf *out)
{
	const struct key_column *column = &comparison->columns[key];
	int taken;

	if (comparison->options->separator) {
		comparison__cell(comparison, text, 0, out);
		return;
	}
	buf__fill(out, ' ', COLUMN_GAP);
	taken = key_column__add_text(column, text, out);
	if (key + 1 < comparison->nr_keys)
		buf__fill(out, ' ', column->width - taken);
}

static void comparison__size_columns(struct comparison *comparison)
{
	const struct diff_options *options = comparison->options;
	int room = options->columns - (2 * FIGURE_WIDTH + 3 * COLUMN_GAP);

	if (options->show_periods)
		room -= 2 * (PERIOD_WIDTH + COLUMN_GAP);
	for (size_t i = 0; i < comparison->nr_keys; i++) {
		struct key_column *column = &comparison->columns[i];

		column->key = comparison->sides[1]->options.keys[i];
		column->width = (int)strlen(column->key->header);
		vec__for_each(pair, &comparison->pairs)
			column->width = max(column->width, (int)strlen(pair->texts[i]));
		room -= COLUMN_GAP;
	}
	key_columns__narrow(comparison->columns, comparison->nr_keys, options->columns, room);
}

/* Shares alone would hide that everything took twice as long. */
static void comparison__totals(const struct comparison *comparison, struct buf *out)
{
	u64 before = comparison->sides[0]->totals->period,
	    after = comparison->sides[1]->totals->period;
	/* Time on a CPU may be compared with --wall by shares, but one total is no change of the
	 * other. */
	bool are_alike = evsel__is_wall(hists__event(comparison->sides[0])->evsel) ==
			 evsel__is_wall(hists__event(comparison->sides[1])->evsel);

	for (int side = 0; side < 2; side++) {
		const struct hists *hists = comparison->sides[side];
		const char *path = hists->profile->session->recording.path;

		buf__puts(out, side ? ", then " : "# Total: ");
		evsel__add_amount(hists__event(hists)->evsel, hists->totals->period, out);
		if (!are_alike)
			buf__printf(out, " of %s", hists__event(hists)->name);
		buf__puts(out, " in ");
		buf__add_printable(out, path, strlen(path));
	}
	if (before && are_alike)
		buf__printf(out, " (%+.1f%%)", percent__of(after, before) - 100);
	buf__putc(out, '\n');
	if (comparison->sides[1]->options.children)
		buf__puts(out, "# Each share includes that of the callees\n");
}

static void comparison__header(const struct comparison *comparison, struct buf *out)
{
	static const char *const titles[] = {
		[DIFF_DELTA_ABS] = "Delta Abs", [DIFF_DELTA] = "Delta", [DIFF_RATIO] = "Ratio"
	};
	const struct hists *hists = comparison->sides[1];
	struct buf line = { 0 };

	buf__printf(out,
		    "# Event '%s': %" PRIu64 " samples against %" PRIu64
		    "; * marks a change beyond sampling noise\n",
		    hists__event(hists)->name, hists->totals->count,
		    comparison->sides[0]->totals->count);
	comparison__totals(comparison, out);
	for (int side = 0; side < 2; side++) {
		const struct view_event *event = hists__event(comparison->sides[side]);

		if (event->nr_parts == 1)
			continue;
		buf__puts(out, side ? "# PMUs: " : "# PMUs of the baseline: ");
		view_events__add_shares(&comparison->sides[side]->profile->events, event, out);
		buf__putc(out, '\n');
	}
	buf__puts(out, "#\n");
	comparison__cell(comparison, "Baseline", FIGURE_WIDTH - 1, &line);
	comparison__cell(comparison, titles[comparison->options->mode], FIGURE_WIDTH, &line);
	comparison__cell(comparison, "*", 1, &line);
	for (int side = 0; comparison->options->show_periods && side < 2; side++)
		comparison__cell(comparison, side ? "Period" : "Base period", PERIOD_WIDTH, &line);
	for (size_t i = 0; i < comparison->nr_keys; i++)
		comparison__key_cell(comparison, i, hists->options.keys[i]->header, &line);
	buf__printf(out, "# %s\n#\n", buf__str(&line) + (comparison->options->separator ? 0 : 2));
	buf__exit(&line);
}

static void comparison__row(const struct comparison *comparison, const struct pair *pair,
			    struct buf *out)
{
	const struct diff_options *options = comparison->options;
	bool coloured = options->colour && pair->significant && !options->separator;
	double change = pair->shares[1] - pair->shares[0];
	struct arena arena = { 0 };

	if (coloured)
		buf__puts(out, change > 0 ? "\033[31m" : "\033[32m");
	comparison__cell(comparison, arena__printf(&arena, "%.2f%%", pair->shares[0]),
			 FIGURE_WIDTH - 1, out);
	if (options->mode != DIFF_RATIO)
		comparison__cell(comparison, arena__printf(&arena, "%+.2f%%", change), FIGURE_WIDTH,
				 out);
	else
		comparison__cell(comparison,
				 pair->periods[0] ? arena__printf(&arena, "%.6f", pair->weight) :
						    "N/A",
				 FIGURE_WIDTH, out);
	comparison__cell(comparison, pair->significant ? "*" : "", 1, out);
	for (int side = 0; options->show_periods && side < 2; side++)
		comparison__cell(comparison, arena__printf(&arena, "%" PRIu64, pair->periods[side]),
				 PERIOD_WIDTH, out);
	for (size_t i = 0; i < comparison->nr_keys; i++)
		comparison__key_cell(comparison, i, pair->texts[i], out);
	buf__puts(out, coloured ? "\033[m\n" : "\n");
	arena__exit(&arena);
}

void diff__print(const struct hists *before, const struct hists *after,
		 const struct diff_options *options, struct diff_worst *worst, struct buf *out)
{
	struct comparison comparison = { .sides = { before, after },
					 .options = options,
					 .nr_keys = after->options.nr_keys };

	for (int side = 0; side < 2; side++) {
		vec__for_each(entry, &comparison.sides[side]->sorted)
			comparison__add(&comparison, side, *entry);
	}
	vec__for_each(pair, &comparison.pairs)
		comparison__judge(&comparison, pair);
	comparison__size_columns(&comparison);
	vec__sort(&comparison.pairs, compare_pairs);
	if (!options->quiet)
		comparison__header(&comparison, out);
	vec__for_each(pair, &comparison.pairs) {
		if (pair->significant && pair->shares[1] - pair->shares[0] > worst->growth) {
			worst->growth = pair->shares[1] - pair->shares[0];
			worst->name.len = 0;
			buf__puts(&worst->name,
				  comparison.nr_keys ? pair->texts[comparison.nr_keys - 1] : "");
		}
		if (max(pair->shares[0], pair->shares[1]) >= options->percent_limit &&
		    (pair->counts[0] || !options->baseline_only))
			comparison__row(&comparison, pair, out);
	}
	buf__putc(out, '\n');
	strpool__exit(&comparison.keys);
	vec__exit(&comparison.pairs);
}
