/* SPDX-License-Identifier: GPL-2.0-only */
/* What the header's features need in a pipe, for both perf 6.1 and perf 7 to read them. */
#ifndef LIVEPERF_FORMAT_PIPE_FEATURES_H
#define LIVEPERF_FORMAT_PIPE_FEATURES_H

#include "format/writer.h"

/* perf 6.1 takes this bit in a pipe for the end of the features, and refuses any above it. */
#define PIPE_FEATURE_END FEATURE_CPU_DOMAIN_INFO

/* Adds to the features of a writer that is about to send them. */
void writer__fit_features_to_pipe(struct writer *writer);

#endif
