/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinds Go code by the sizes of its frames, which its runtime's own tables give. */
#ifndef LIVEPERF_UNWIND_STEP_GO_H
#define LIVEPERF_UNWIND_STEP_GO_H

#include "unwind/walk.h"

/* Returns false, and leaves @row alone, unless @place is in Go code. */
bool go_row__build(struct cfi_row *row, const struct unwind_place *place);

/* @chained says that this frame was reached by a frame pointer. */
enum step walk__step_in_go(struct walk *walk, struct cfi_row row, bool chained);

#endif
