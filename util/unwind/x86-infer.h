/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out a CFI row for x86-64 code that has none, from its instructions. It follows them on to
 * a return, which needs no symbol. Where none is reached, it follows them from the function's
 * start.
 *
 * A call that never returns can mislead it, so whoever uses such a row checks that it leads to a
 * return address. It keeps no state.
 */
#ifndef LIVEPERF_UNWIND_X86_INFER_H
#define LIVEPERF_UNWIND_X86_INFER_H

#include "unwind/cfi-row.h"

struct x86_stop {
	struct dso *dso;
	u64 offset;	/* of the next instruction to run */
	bool is_return; /* a call comes before it */
	u64 start, end; /* of the function; equal if they are not known */
	bool bounds_are_guessed;
};

/* Fills the four rules of @row, or returns false and leaves it as it was. */
bool x86_stop__infer_row(const struct x86_stop *stop, struct cfi_row *row);

/* Returns whether one of the function's first instructions takes stack. */
bool x86_stop__has_prologue(const struct x86_stop *stop);

/*
 * For a return address: whether the code there takes the call to be the last thing that it does,
 * as the entry of a thread or a fiber would.
 */
bool x86_stop__may_be_entry(const struct x86_stop *stop);

#endif
