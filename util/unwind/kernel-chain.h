/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Goes on with a walk along the kernel's chain of frame pointers, where the dump cannot: past its
 * end, and onto another stack.
 *
 * The kernel follows whatever the register holds. So an entry is taken only if the function before
 * it keeps a frame record, and if it is a return address.
 */
#ifndef LIVEPERF_UNWIND_KERNEL_CHAIN_H
#define LIVEPERF_UNWIND_KERNEL_CHAIN_H

#include "unwind/walk.h"

/*
 * For a walk that has ended in @step, which is STEP_PAST_DUMP or STEP_OTHER_STACK. Returns how it
 * ends now.
 */
enum step walk__follow_chain(struct walk *walk, enum step step);

/*
 * For a walk that has just left the function by which C calls Go, and so has come to the Go code
 * that called C. Adds the frames of C in between, as far as the chain has them. If there are
 * any, *@last is the place of the outermost. Returns whether they reach the entry of a thread.
 */
bool walk__add_foreign_frames(struct walk *walk, struct unwind_place *last);

#endif
