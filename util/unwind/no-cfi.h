/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwinding where there is no CFI: by the frame pointer, and by what the code plainly does. */
#ifndef LIVEPERF_UNWIND_NO_CFI_H
#define LIVEPERF_UNWIND_NO_CFI_H

#include "unwind/cfi-row.h"
#include "unwind/unwind.h"

/* @after_call says that @place is the last byte of a call, and not where execution stopped. */
void no_cfi__build_row(struct cfi_row *row, const struct unwind_arch *arch,
		       const struct unwind_place *place, bool after_call);
/*
 * An assembler makes an FDE without instructions for code that only marks its start and end. Where
 * such a function has a frame all the same, this turns @row into one that is inferred. @pc is
 * @place's address in the terms of @fde.
 */
void no_cfi__correct_blank_row(struct cfi_row *row, const struct unwind_arch *arch,
			       const struct unwind_place *place, const struct fde *fde, u64 pc,
			       bool is_return);
/* Steps out of a function whose frame is not set up yet, or is gone; see struct cfi_row. */
enum step no_cfi__step_frameless(const struct cfi_row *row, struct unwind_state *frame);
/*
 * Follows the frame pointer. On a machine with a link register, the resulting stack pointer is only
 * a lower bound.
 */
enum step no_cfi__step_frame_pointer(struct unwind_state *frame);

/* Returns whether a chain of frame pointers that ends at @place has nothing more to show. */
bool no_cfi__starts_thread(const struct unwind_place *place);

#endif
