/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that a hook's finish keeps in the slice (format/bundle.h). A pipe has no place for them. */
#ifndef LIVEPERF_RECORD_RECORD_BUNDLE_H
#define LIVEPERF_RECORD_RECORD_BUNDLE_H

#include "record/recorder.h"

/* The first copies @data; the second needs it until the slice is complete. */
void recorder__add_member(struct recorder *rec, const char *name, struct span data);
void recorder__borrow_member(struct recorder *rec, const char *name, struct span data);

#endif
