/* SPDX-License-Identifier: GPL-2.0-only */
/* A summary for a program to read. Documentation/summary.txt has the members. */
#ifndef LIVEPERF_OUTPUT_EXPORT_SUMMARY_JSON_H
#define LIVEPERF_OUTPUT_EXPORT_SUMMARY_JSON_H

#include "view/summary/summary.h"

void summary__add_json(const struct summary *summary, struct buf *out);

#endif
