/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Looks for runtimes in the processes that are about to be recorded, since the events have to be
 * suited to them before they are opened.
 */
#ifndef LIVEPERF_RECORD_EXPECT_H
#define LIVEPERF_RECORD_EXPECT_H

#include "event/target.h"
#include "runtime/vm/search.h"
#include "runtime/walk/search.h"

bool target_options__have_interpreter(const struct target_options *options, bool has_command,
				      struct host *host, struct interpreter_search *search);
/* Returns whether one can be read, and says why of those that it finds which cannot. */
bool target_options__have_vm(const struct target_options *options, bool has_command,
			     struct host *host, struct vm_search *search, struct diag *diag);

#endif
