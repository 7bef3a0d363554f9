/* SPDX-License-Identifier: GPL-2.0-only */
/* Which columns a report has, from --sort, --fields and their kin. */
#ifndef LIVEPERF_OUTPUT_TEXT_REPORT_LAYOUT_H
#define LIVEPERF_OUTPUT_TEXT_REPORT_LAYOUT_H

#include "output/text/callgraph.h"

enum column_kind {
	COLUMN_KEY,
	COLUMN_CHILDREN,
	COLUMN_OVERHEAD,
	COLUMN_KERNEL_OVERHEAD,
	COLUMN_USER_OVERHEAD,
	COLUMN_LATENCY_CHILDREN,
	COLUMN_LATENCY,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_DURATION, /* the period as a time; with that of the callees, if they are counted */
	NR_COLUMN_KINDS,
};

#define LATENCY_COLUMNS (BIT(COLUMN_LATENCY_CHILDREN) | BIT(COLUMN_LATENCY))

struct column {
	enum column_kind kind;
	size_t key; /* an index in the sort keys */
};

#define MAX_COLUMNS (MAX_SORT_KEYS + NR_COLUMN_KINDS)

struct report_options {
	const char *sort, *fields; /* NULL for the default */
	const char *parent;	   /* a regular expression, or NULL */
	u64 time_quantum;	   /* 0 for the default */
	const char *separator;
	const char *widths;
	const char *times; /* as the user gave them, for the title */
	struct callgraph_options callgraph;
	int children, group, branches; /* -1 leaves each to the recording */
	bool show_samples, show_period, show_utilization;
	bool hierarchy, relative, quiet, colour;
	bool memory;	 /* samples count by their weight, and are sorted by their memory access */
	bool latency;	 /* the entries go by that */
	bool show_empty; /* a table for an event with no samples too */
	double percent_limit;
	int columns; /* of the terminal; with 0, names stay whole */
};

struct report_layout {
	struct report_options options;
	struct hists_options hists; /* but for the events */
	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	struct arena arena;	/* of the keys for tracepoints' fields */
	u32_vec widths;		/* that the user chose, by column */
	const char *sort_order; /* the keys as a list, the usual ones included */
	bool own_fields;	/* the user named every column, and the entries go in their order */
	bool offers_latency;	/* it has such columns, though the user did not ask */
};

/* Chooses the columns, and sets the options in @profile that the report needs. */
int report_layout__init(struct report_layout *layout, const struct report_options *options,
			const struct recording *recording, const struct filter *filter,
			struct profile_options *profile, struct error *err);
/* Drops the columns that the profile, once built, gives nothing to say. */
void report_layout__trim(struct report_layout *layout, const struct profile *profile);
void report_layout__exit(struct report_layout *layout);

/* Returns how many events, from the one at @first on, go in one table. */
u32 report_layout__table_size(const struct report_layout *layout, const struct view_events *events,
			      u32 first);
const char *report_layout__header(const struct report_layout *layout, const struct column *column);

#endif
