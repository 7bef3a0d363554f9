/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Steps from a frame to its caller by libunwind, which follows every register but knows only the
 * host's architecture. Few recordings have a frame that needs it, so it is loaded on first use.
 */
#ifndef LIVEPERF_UNWIND_STEP_LIBUNWIND_H
#define LIVEPERF_UNWIND_STEP_LIBUNWIND_H

#include "object/dwarf/fde.h"
#include "unwind/state.h"

/* NULL if the library is not installed. It belongs to one thread. */
struct libunwind_stepper *libunwind_stepper__new(void);
void libunwind_stepper__delete(struct libunwind_stepper *stepper);

bool libunwind_stepper__suits(const struct unwind_state *frame);
/* Turns @frame into its caller's. @pc is where @frame is, in the addresses that @fde uses. */
enum step libunwind_stepper__step(struct libunwind_stepper *stepper, const struct fde *fde, u64 pc,
				  struct unwind_state *frame);

#endif
