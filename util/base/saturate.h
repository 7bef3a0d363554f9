/* SPDX-License-Identifier: GPL-2.0-only */
/* Conversions that any value from an input survives. */
#ifndef LIVEPERF_BASE_SATURATE_H
#define LIVEPERF_BASE_SATURATE_H

#include "base/types.h"

/* Converts @value to the nearest u64. A cast would be undefined where it does not fit. */
static inline u64 saturate_u64(double value)
{
	return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (u64)value : 0;
}

#endif
