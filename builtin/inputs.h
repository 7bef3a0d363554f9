/* SPDX-License-Identifier: GPL-2.0-only */
/* From the recordings that a command line names, with its folders and patterns, to their paths. */
#ifndef LIVEPERF_BUILTIN_INPUTS_H
#define LIVEPERF_BUILTIN_INPUTS_H

#include "model/series.h"

/* Whether a word on the command line is a recording, or by its name meant to be one. */
bool input__names_a_recording(const char *word);
/* Fills an empty @series with at least one path, from @words. Its strings live in @arena. */
int inputs__expand(const str_vec *words, struct arena *arena, struct series *series,
		   struct error *err);

#endif
