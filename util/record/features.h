/* SPDX-License-Identifier: GPL-2.0-only */
/* The header features that describe the machine and the events, all known before recording. */
#ifndef LIVEPERF_RECORD_FEATURES_H
#define LIVEPERF_RECORD_FEATURES_H

#include "event/evlist.h"
#include "format/writer.h"

/* @writer has its events already. @cmdline is our own, ends with NULL, and may be NULL. */
void features__add(struct writer *writer, const struct evlist *events, const struct target *target,
		   const char **cmdline);

#endif
