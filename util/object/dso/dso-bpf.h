/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code that the kernel made while it ran and announced with a KSYMBOL record: a BPF sub-program,
 * a trampoline, a page of probes. Its offsets count from its start.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_BPF_H
#define LIVEPERF_OBJECT_DSO_DSO_BPF_H

#include "format/bpf/bpf-info.h"
#include "format/sideband.h"
#include "object/dso/dso.h"

/* Makes the dso. @kernel is NULL unless the kept copy of the kernel's memory holds this code. */
struct dso *dso_bpf__new(const struct ksymbol_record *ksymbol, struct dso *kernel,
			 struct locator *locator);

/*
 * Gives it the code and lines of @function, unless that is some other code. What @function points
 * to must outlive the dso.
 */
void dso_bpf__describe(struct dso *dso, const struct bpf_function *function);

#endif
