/* SPDX-License-Identifier: GPL-2.0-only */
/* record --unwind-now: stacks are unwound as they arrive, and only call chains are written. */
#ifndef LIVEPERF_RECORD_STAGES_UNWIND_H
#define LIVEPERF_RECORD_STAGES_UNWIND_H

#include "record/recorder.h"

/* The most that the kernel dumps with a sample. */
#define MAX_STACK_DUMP 65528

/* It has to come before every other hook. */
struct record_hook *unwind_hook__new(void);

#endif
