/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * On AArch64 a call leaves its return address in the link register, and a chain of frame pointers
 * has it only while the function has a frame record. This tells when it has none.
 */
#ifndef LIVEPERF_UNWIND_LINK_REGISTER_H
#define LIVEPERF_UNWIND_LINK_REGISTER_H

#include "unwind/cfi-row.h"
#include "unwind/unwind.h"

/* For execution that stopped at @place, whose row is @row. False where it cannot be known. */
bool link_register__has_caller(const struct cfi_row *row, const struct unwind_place *place);

#endif
