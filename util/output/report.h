/* SPDX-License-Identifier: GPL-2.0-only */
/* The text report, in perf's layout. */
#ifndef LIVEPERF_OUTPUT_REPORT_H
#define LIVEPERF_OUTPUT_REPORT_H

#include "output/report-layout.h"

/* Each returns 0, or the negative errno of a failed write. */
int report__print(const struct report_layout *layout, const struct profile *profile, int fd);
/* One event's table, or one group's. */
int report__print_table(const struct report_layout *layout, struct hists *hists, int fd);

#endif
