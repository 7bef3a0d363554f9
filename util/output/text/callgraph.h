/* SPDX-License-Identifier: GPL-2.0-only */
/* The call graph under an entry of a text report, in perf's layouts. Safe across threads. */
#ifndef LIVEPERF_OUTPUT_TEXT_CALLGRAPH_H
#define LIVEPERF_OUTPUT_TEXT_CALLGRAPH_H

#include "view/call-tree.h"

enum callgraph_mode {
	CALLGRAPH_NONE,
	CALLGRAPH_GRAPH,   /* shares of the whole */
	CALLGRAPH_FRACTAL, /* shares of the parent */
	CALLGRAPH_FLAT,
	CALLGRAPH_FOLDED,
};

enum callgraph_value {
	CALLGRAPH_PERCENT,
	CALLGRAPH_PERIOD,
	CALLGRAPH_COUNT,
};

struct callgraph_options {
	enum callgraph_mode mode;
	enum callgraph_value value;
	double threshold; /* in percent */
	u64 print_limit;  /* of the top level's branches; 0 for none */
	int caller_first; /* -1 leaves it to --children */
	enum chain_key key;
	bool skip_first; /* the entry's own line shows the first step */
	bool colour;
	int columns;	       /* of the terminal, or 0 */
	const char *separator; /* between folded steps */
};

#define CALLGRAPH_DEFAULTS           \
	((struct callgraph_options){ \
		.mode = CALLGRAPH_GRAPH, .threshold = 0.5, .caller_first = -1 })

/* Parses the value of -g. */
int callgraph_options__parse(struct callgraph_options *options, const char *text,
			     struct error *err);

void callgraph__print(const struct callgraph_options *options, const struct hists *hists,
		      const struct hist_entry *entry, struct buf *out);

#endif
