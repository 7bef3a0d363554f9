/* SPDX-License-Identifier: GPL-2.0-only */
/* The layouts of a recording's tracepoints. */
#ifndef LIVEPERF_PROFILE_TRACEPOINTS_H
#define LIVEPERF_PROFILE_TRACEPOINTS_H

#include "format/tracing-data.h"
#include "profile/session.h"

/*
 * NULL if they are missing or damaged, or the build lacks libtraceevent. With a @machine, which
 * must outlive them, kernel addresses in a field have names.
 */
struct tracing_data *tracepoints__open(const struct recording *recording,
				       const struct machine *machine);

#endif
