/* SPDX-License-Identifier: GPL-2.0-only */
/* Steps from a frame to its caller by libdw, which follows every register of any architecture. */
#ifndef LIVEPERF_UNWIND_STEP_LIBDW_H
#define LIVEPERF_UNWIND_STEP_LIBDW_H

#include "object/dwarf/fde.h"
#include "unwind/state.h"

/* A stepper belongs to one thread. */
struct libdw_stepper *libdw_stepper__new(void);
void libdw_stepper__delete(struct libdw_stepper *stepper);

/* Turns @frame into its caller's. @fde only says which section libdw is to search. */
enum step libdw_stepper__step(struct libdw_stepper *stepper, const struct dso_cfi *cfi,
			      const struct fde *fde, struct unwind_state *frame);

#endif
