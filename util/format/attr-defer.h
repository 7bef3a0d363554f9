/* SPDX-License-Identifier: GPL-2.0-only */
/* The flags of deferred call chains, which the kernel's header has only from Linux 6.19 on. */
#ifndef LIVEPERF_FORMAT_ATTR_DEFER_H
#define LIVEPERF_FORMAT_ATTR_DEFER_H

#include "base/cursor.h"
#include "format/perf-data.h"

enum defer_flag {
	DEFER_CALLCHAIN = 38, /* a sample leaves its user frames to a later record */
	DEFER_OUTPUT,	      /* this event writes those records */
};

static inline void attr__set_defer(struct perf_event_attr *attr, enum defer_flag flag, bool on)
{
	size_t flags = offsetof(struct perf_event_attr, read_format) + sizeof(attr->read_format);
	u8 *byte = (u8 *)attr + flags + flag / 8;
	u8 bit = HOST_BIG_ENDIAN ? 0x80 >> flag % 8 : 1 << flag % 8;

	*byte = on ? *byte | bit : *byte & ~bit;
}

#endif
