/* SPDX-License-Identifier: GPL-2.0-only */
/* One step by libunwind, which follows every register, for the host's architecture only. */
#ifndef LIVEPERF_UNWIND_STEP_LIBUNWIND_H
#define LIVEPERF_UNWIND_STEP_LIBUNWIND_H

#include "unwind/fde.h"
#include "unwind/state.h"

/* NULL if the library is not installed. It belongs to one thread. */
struct libunwind_stepper *libunwind_stepper__new(void);
void libunwind_stepper__delete(struct libunwind_stepper *stepper);

bool libunwind_stepper__suits(const struct unwind_state *frame);
/* Turns @frame into its caller's. @pc is where @frame is, in the addresses that @fde uses. */
enum step libunwind_stepper__step(struct libunwind_stepper *stepper, const struct fde *fde, u64 pc,
				  struct unwind_state *frame);

#endif
