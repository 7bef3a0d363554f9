/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides whether a name is Ada's. GNAT writes Shapes.Area as "shapes__area", which is just as good
 * a name in C, so only the other symbols of its file can tell.
 *
 * A zeroed survey has not looked at its file yet. One thread at a time may use it.
 */
#ifndef LIVEPERF_OBJECT_DEMANGLE_ADA_H
#define LIVEPERF_OBJECT_DEMANGLE_ADA_H

#include "base/hash.h"
#include "object/dso/dso.h"

struct ada_survey {
	bool is_done;
	bool is_gnat; /* the file has or uses its runtime */
	bool lists_units;
	struct u64map units; /* as keys, hashes of the names that may be those of Ada units */
};

void ada_survey__exit(struct ada_survey *survey);
/* As demangle(), for a @name in @dso, which is the same at every call. */
const char *ada_survey__demangle(struct ada_survey *survey, struct dso *dso, const char *name,
				 struct arena *arena);

#endif
