/* SPDX-License-Identifier: GPL-2.0-only */
/* What a sample says about the memory access or the instruction that it caught. */
#ifndef LIVEPERF_PROFILE_ACCESS_H
#define LIVEPERF_PROFILE_ACCESS_H

#include "profile/walker.h"

#define SAMPLE_WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

/* An address, and what was mapped there. */
struct access_place {
	u64 addr;
	u64 offset;  /* in the dso; the address itself if there is none */
	u32 dso;     /* or NO_ID */
	bool shared; /* with other processes */
	bool anonymous;
	u16 unused;
};

/* What was not asked for is zero, so that samples differ in as few ways as they can. */
struct access {
	struct access_place data, code;
	u64 phys_addr, data_src, weight;
	u64 data_page_size, code_page_size;
	u16 ins_lat, p_stage_cyc;
	u8 cpumode;
	bool is_fetch; /* the data address is that of the instruction itself */
	u16 unused;
};

/* Takes the PERF_SAMPLE_* @fields of the sample that @walker has in hand. */
void access__init(struct access *access, const struct walker *walker, const struct sample *sample,
		  u8 cpumode, u64 fields);

/* Adds "4K", or "N/A" for 0. */
void page_size__add(u64 size, struct buf *out);

#endif
