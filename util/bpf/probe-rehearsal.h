/* SPDX-License-Identifier: GPL-2.0-only */
/* The input with which the code generator starts up while a probe is being parsed. */
#ifndef LIVEPERF_BPF_PROBE_REHEARSAL_H
#define LIVEPERF_BPF_PROBE_REHEARSAL_H

#include "base/types.h"

/* Returns a small BPF program as LLVM's assembly, in the syntax of LLVM 14. */
struct span probe_rehearsal__assembly(void);

#endif
