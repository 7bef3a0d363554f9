/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps out of code that has no CFI. Each is a guess, and is checked before it is taken. */
#ifndef LIVEPERF_UNWIND_STEP_GUESSED_H
#define LIVEPERF_UNWIND_STEP_GUESSED_H

#include "unwind/walk.h"

/* For a guess that has made @caller with the outcome @step: takes it if it is at a return address.
 */
enum step walk__accept_guess(struct walk *walk, const struct unwind_state *caller, enum step step);

/* @chained says that this frame was reached by a frame pointer. */
enum step walk__step_without_cfi(struct walk *walk, struct cfi_row row, bool chained);

#endif
