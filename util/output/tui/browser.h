/* SPDX-License-Identifier: GPL-2.0-only */
/* The report as something to move about in, with perf's keys. */
#ifndef LIVEPERF_OUTPUT_TUI_BROWSER_H
#define LIVEPERF_OUTPUT_TUI_BROWSER_H

#include "output/text/annotate.h"
#include "output/text/report.h"
#include "output/tui/screen.h"

struct browser_source {
	const struct report_layout *layout;
	const struct profile *profile;
	const struct annotation_options *listings;
	str_vec *messages; /* warnings, which have no other way to the user; may grow */
	bool *lang_only;   /* the option that ->renew() goes by */
	/* Builds ->profile anew, with any samples that have come since. */
	void (*renew)(void *ctx);
	void *ctx;
};

/* Shows the report until the user quits. The caller has opened @screen. */
void browser__run(struct screen *screen, const struct browser_source *source);

/* Shows a function's listings, with the samples of the profile's event @event. */
void browser__annotate(struct screen *screen, const struct profile *profile,
		       const struct annotation_options *options, u32 function, u32 event);
/* Lets the user choose among @picks, if there are several. */
void browser__annotate_picks(struct screen *screen, struct annotator *annotator,
			     const annotate_pick_vec *picks);

#endif
