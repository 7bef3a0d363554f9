/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a return address from any other word, by the call before it.
 *
 * A guess at a frame counts only if it leads to one. Where sure rules lead to a word that is none,
 * it was planted: a library of fibers has made the stack look as if its entry had been called.
 */
#ifndef LIVEPERF_UNWIND_RETURN_ADDRESS_H
#define LIVEPERF_UNWIND_RETURN_ADDRESS_H

#include "unwind/state.h"
#include "unwind/unwind.h"

/* Returns false only if the code at @place can be read, and is not the end of a call. */
bool unwind_place__may_end_call(const struct unwind_place *place, const struct unwind_arch *arch);

/* Returns whether @word is of the kind that fills a slot to show that it is never used. */
bool word__is_filler(u64 word);

#endif
