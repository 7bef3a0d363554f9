/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the frame pointer of an x86-64 function from its code, for a thread that was read from
 * outside: /proc does not give that register. The stack is never searched, since what is left there
 * of earlier calls looks as good as the truth. It keeps no state.
 */
#ifndef LIVEPERF_UNWIND_FRAME_SIZE_H
#define LIVEPERF_UNWIND_FRAME_SIZE_H

#include "base/types.h"

/* For a function that moves its stack pointer by amounts that only it knows. */
#define UNKNOWN_DISTANCE (1u << 30)

/*
 * Returns how far the frame pointer is above the stack pointer at the byte @at of the function
 * whose @code that is.
 */
u32 x86_function__frame_distance(struct span code, size_t at);

#endif
