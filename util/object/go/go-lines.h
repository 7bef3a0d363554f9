/* SPDX-License-Identifier: GPL-2.0-only */
/* The files, lines and inlined functions of Go code, from its table of functions. */
#ifndef LIVEPERF_OBJECT_GO_GO_LINES_H
#define LIVEPERF_OBJECT_GO_GO_LINES_H

#include "object/dso/dso.h"
#include "object/go/go-table.h"

/* As dso__find_lines(), for a link-time address. */
size_t go_table__find_lines(struct go_table *table, u64 addr, struct source_line *lines,
			    size_t max);

#endif
