/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a sample's PERF_SAMPLE_DATA_SRC word, each added as the text that perf gives it. */
#ifndef LIVEPERF_FORMAT_DATA_SOURCE_H
#define LIVEPERF_FORMAT_DATA_SOURCE_H

#include "base/buf.h"

/* "LOAD" */
void data_source__add_operation(u64 source, struct buf *out);
/* "L2 hit", "Remote node, same socket RAM hit" */
void data_source__add_level(u64 source, struct buf *out);
/* "HitM" */
void data_source__add_snoop(u64 source, struct buf *out);
/* "L1 or L2 hit" */
void data_source__add_tlb(u64 source, struct buf *out);
/* "Yes" */
void data_source__add_lock(u64 source, struct buf *out);
/* " Data", with its blank: why a load could not be forwarded from a store. */
void data_source__add_block(u64 source, struct buf *out);

#endif
