/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks ahead at a recording's target, since its events have to suit an interpreter from the start.
 */
#ifndef LIVEPERF_RECORD_EXPECT_INTERPRETER_H
#define LIVEPERF_RECORD_EXPECT_INTERPRETER_H

#include "event/target.h"
#include "runtime/walk/search.h"

/* Returns whether a process that runs already, and is to be recorded, has one of a known version.
 */
bool target_options__have_interpreter(const struct target_options *options, bool has_command,
				      struct host *host, struct interpreter_search *search);

#endif
