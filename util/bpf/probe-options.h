/* SPDX-License-Identifier: GPL-2.0-only */
/* How probes are compiled and run. A build without libbpf has these too, and ignores them. */
#ifndef LIVEPERF_BPF_PROBE_OPTIONS_H
#define LIVEPERF_BPF_PROBE_OPTIONS_H

#include "base/vec.h"

struct compile_options {
	const char *clang_path; /* if it is given, the module is not used */
	str_vec flags;		/* each may hold several, between blanks */
};

struct probe_options {
	struct compile_options compile;
	int interval_ms, timeout_ms; /* of hooks */
};

/* clang-format off */
#define PROBE_DEFAULTS { .interval_ms = 1000, .timeout_ms = 5000 }
/* clang-format on */

#endif
