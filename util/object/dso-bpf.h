/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code that the kernel made while it ran and announced with a KSYMBOL record: a BPF sub-program,
 * a trampoline, a page of probes. Its offsets count from its start.
 */
#ifndef LIVEPERF_OBJECT_DSO_BPF_H
#define LIVEPERF_OBJECT_DSO_BPF_H

#include "object/dso.h"

struct dso *dso_bpf__new(const char *name, u64 addr, u64 size, struct locator *locator);

#endif
