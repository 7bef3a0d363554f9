/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinds Go code by the sizes of its frames, which its runtime's own tables give. */
#ifndef LIVEPERF_UNWIND_STEP_GO_H
#define LIVEPERF_UNWIND_STEP_GO_H

#include "unwind/cfi-row.h"
#include "unwind/unwind.h"

/* Returns false, and leaves @row alone, unless @place is in Go code. */
bool go_row__build(struct cfi_row *row, const struct unwind_place *place);

/* Returns whether the stack pointer may not be where the size of the frame says. */
bool go_row__may_have_moved(const struct cfi_row *row, const struct unwind_state *frame,
			    bool is_return);

/* Turns @frame into its caller's. It changes only if the step is done. */
enum step go_row__step(const struct cfi_row *row, struct unwind_state *frame, bool is_return);

#endif
