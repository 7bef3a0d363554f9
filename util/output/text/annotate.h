/* SPDX-License-Identifier: GPL-2.0-only */
/* Listings as text, in the two layouts of perf annotate. */
#ifndef LIVEPERF_OUTPUT_TEXT_ANNOTATE_H
#define LIVEPERF_OUTPUT_TEXT_ANNOTATE_H

#include "view/annotation.h"

struct annotate_options {
	const char *symbol; /* NULL for every function with samples */
	bool compact;	    /* --stdio2 */
	bool print_lines, full_paths, show_samples, show_period, colour, quiet;
	bool global, by_hits; /* what a percentage is of */
	double percent_limit;
	int columns;	   /* that long names are shortened to fit; 0 keeps them whole */
	int max_functions; /* for each event; 0 for no limit */
};

/* Parses the value of --percent-type, such as "local-period" or "global-hits". */
int annotate_options__set_percent_type(struct annotate_options *options, const char *text,
				       struct error *err);

/* A function that the options ask for, with its share of an event. */
struct annotate_pick {
	u32 function, event;
	double percent;
};

typedef VEC(struct annotate_pick) annotate_pick_vec;

/* Lists the functions that the options ask for, in the order in which they are printed. */
void annotate__pick(const struct annotator *annotator, const struct annotate_options *options,
		    annotate_pick_vec *picks);

struct annotate_totals {
	size_t listings, with_code;
	struct error first_problem;
};

/* Prints each event's listings, the hottest first. Returns 0, or the errno of a failed write. */
int annotate__print(struct annotator *annotator, const struct annotate_options *options, int fd,
		    struct annotate_totals *totals);

#endif
