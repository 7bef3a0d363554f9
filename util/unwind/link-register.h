/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * On AArch64 a call leaves its return address in the link register, and a chain of frame pointers
 * has it only while the function has a frame record. This tells when it has none.
 */
#ifndef LIVEPERF_UNWIND_LINK_REGISTER_H
#define LIVEPERF_UNWIND_LINK_REGISTER_H

#include "unwind/cfi-row.h"
#include "unwind/unwind.h"

/*
 * Returns whether the link register holds a caller that the chain lacks, for execution that stopped
 * at @place, whose row is @row. Where that cannot be known, it returns false.
 */
bool link_register__has_caller(const struct cfi_row *row, const struct unwind_place *place);

#endif
