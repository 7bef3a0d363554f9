/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user allows us to do with BPF. */
#ifndef LIVEPERF_BPF_POLICY_H
#define LIVEPERF_BPF_POLICY_H

#include "base/error.h"

/* Fails if $LIVEPERF_NO_BPF forbids attaching programs. Loading one is allowed even so. */
static inline int bpf__check_attaching(struct error *err)
{
	const char *setting = getenv("LIVEPERF_NO_BPF");

	if (!setting || !*setting || !strcmp(setting, "0"))
		return 0;
	return error__set(err, -EPERM, "LIVEPERF_NO_BPF forbids attaching programs; unset it");
}

#endif
