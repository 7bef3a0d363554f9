/* SPDX-License-Identifier: GPL-2.0-only */
/* For programs that were written for libbpf alone: liveperf.h has the kernel's types. */
#include "liveperf.h"
