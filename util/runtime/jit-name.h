/* SPDX-License-Identifier: GPL-2.0-only */
/* What the name that a runtime gives its code says: the function, and how it was compiled. */
#ifndef LIVEPERF_RUNTIME_JIT_NAME_H
#define LIVEPERF_RUNTIME_JIT_NAME_H

#include "base/arena.h"

struct jit_name {
	const char *name; /* as its language writes it; the same for all its compilations */
	const char *tier; /* NULL if the name does not say */
	bool of_language; /* false for the runtime's stubs and interpreter */
};

/* Strings in the result are in @symbol or in @arena. */
void jit_name__parse(const char *symbol, struct arena *arena, struct jit_name *name);

/* A function's name without what an edit or another checkout changes: its line and directory. */
const char *jit_name__lasting(const char *name, struct arena *arena);

#endif
