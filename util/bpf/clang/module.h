/* SPDX-License-Identifier: GPL-2.0-only */
/* What the optional compiler module exports. Both functions are for a process of their own. */
#ifndef LIVEPERF_BPF_CLANG_MODULE_H
#define LIVEPERF_BPF_CLANG_MODULE_H

#include <stddef.h>

#define CLANG_MODULE "liveperf-clang.so"

/* Does what the clang command would, for one input and no linking. Returns its exit status. */
int liveperf_clang_main(int argc, const char **argv);

/* Links a host object into this process and finds @nr symbols. Returns NULL, or why it cannot. */
const char *liveperf_jit_link(const void *object, size_t size, const char *const *names,
			      void **addresses, size_t nr);

#endif
