/* SPDX-License-Identifier: GPL-2.0-only */
/* Why frames have no names and stacks end early: one line for each cause, with what to do. */
#ifndef LIVEPERF_OUTPUT_NOTES_H
#define LIVEPERF_OUTPUT_NOTES_H

#include "profile/profile.h"

/* Appends the notes, each line starting with @prefix. The profile must have rows. */
void notes__print(const struct profile *profile, const char *prefix, struct buf *out);

#endif
