/* SPDX-License-Identifier: GPL-2.0-only */
/* The text report, in perf's layout. */
#ifndef LIVEPERF_OUTPUT_TEXT_REPORT_H
#define LIVEPERF_OUTPUT_TEXT_REPORT_H

#include "output/text/key-columns.h"
#include "output/text/report-layout.h"

/* One event's entries, or one group's, in columns. It owns nothing. */
struct report_table {
	const struct report_layout *layout;
	const struct hists *hists;
	int widths[MAX_COLUMNS];
	enum overflow overflows[MAX_COLUMNS];
	size_t nr_entries; /* that are to be printed */
	struct hist_entry **entries;
};

void report_table__init(struct report_table *table, const struct report_layout *layout,
			const struct hists *hists);
/* Where the user chose the columns, puts the first @nr entries in their order. */
void report_table__order(const struct report_table *table, size_t nr);
/* None of these ends its line. */
void report_table__add_title(const struct report_table *table, const char *between,
			     struct buf *out);
void report_table__add_header(const struct report_table *table, const char *margin,
			      struct buf *out);
void report_table__add_entry(const struct report_table *table, const struct hist_entry *entry,
			     struct buf *out);

/* Each returns 0, or the negative errno of a failed write. */
int report__print(const struct report_layout *layout, const struct profile *profile, int fd);
/* Prints one event's table, or one group's. */
int report__print_table(const struct report_layout *layout, struct hists *hists, int fd);

#endif
