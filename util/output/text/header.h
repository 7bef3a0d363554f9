/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's header as text. Each feature has a row in the table in header.c. */
#ifndef LIVEPERF_OUTPUT_TEXT_HEADER_H
#define LIVEPERF_OUTPUT_TEXT_HEADER_H

#include "format/recording.h"

/* Appends the header. @full adds the long parts: topology, caches and memory. */
void header__print(const struct recording *recording, bool full, struct buf *out);

#endif
