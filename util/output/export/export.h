/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile in the formats of other tools. Each function returns 0, or the negative errno of a
 * failed write.
 */
#ifndef LIVEPERF_OUTPUT_EXPORT_EXPORT_H
#define LIVEPERF_OUTPUT_EXPORT_EXPORT_H

#include "output/export/sample-set.h"

/* Writes pprof's gzipped protocol buffers. The profile must have rows and lines. */
int export__pprof(const struct profile *profile, const struct filter *filter, int fd);
/* Writes one OTLP request, as a Collector takes it over HTTP. It needs the same. */
int export__otlp(const struct profile *profile, const struct filter *filter, int fd);
/* Writes the Firefox Profiler's processed format. The profile must have kept its samples. */
int export__firefox(const struct profile *profile, const struct filter *filter, int fd);
/* Writes perf's own JSON. The profile must have been built with ->iterated. */
int export__json(const struct profile *profile, const struct filter *filter, int fd);

/* Both append some samples of a finished set, uncompressed. */
void pprof__encode(const struct sample_set *set, struct sample_range range, bool labels_sources,
		   struct buf *out);
void otlp__encode(const struct sample_set *set, struct sample_range range, struct buf *out);
void export__gzip(struct span data, struct buf *out);

/* Returns the wall-clock nanosecond at which the samples begin, or a guess if none was recorded. */
u64 profile__start_time(const struct profile *profile);

#endif
