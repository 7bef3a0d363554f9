/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints what perf stacks has found. It keeps no state. */
#ifndef LIVEPERF_OUTPUT_TEXT_THREAD_STACKS_H
#define LIVEPERF_OUTPUT_TEXT_THREAD_STACKS_H

#include "view/stack-groups.h"

/* Names are shortened to fit @columns, unless that is 0. */
void stack_groups__add_text(const struct stack_groups *groups, int columns, struct buf *out);
void stack_groups__add_json(const struct stack_groups *groups, struct buf *out);

#endif
