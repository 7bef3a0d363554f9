/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trampolines that signal handlers return to, where they have no CFI: those of musl, of Go and
 * of AArch64's vDSO. They are known by their code, and the kernel's frame has the registers.
 */
#ifndef LIVEPERF_UNWIND_SIGRETURN_H
#define LIVEPERF_UNWIND_SIGRETURN_H

#include "unwind/cfi-row.h"
#include "unwind/unwind.h"

/* Returns false, and leaves @row alone, unless @place is in a trampoline or just before one. */
bool sigreturn__build_row(struct cfi_row *row, const struct unwind_arch *arch,
			  const struct unwind_place *place);
enum step sigreturn__step(const struct cfi_row *row, struct unwind_state *frame);

#endif
