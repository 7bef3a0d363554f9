/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shortcuts through long chains of forks. What a space does not have itself is sought in each of
 * its ancestors in turn, and a lineage says which of them have nothing at an address.
 *
 * The tree of forks is cut into chains, each of which follows the child with the most descendants.
 * So the way from any space to its root crosses only a logarithmic number of chains. Each long
 * chain has an index of its generations' addresses. A zeroed lineage knows no shortcut, and is
 * right for any machine. Readers may share one; an update needs it alone.
 */
#ifndef LIVEPERF_MODEL_LINEAGE_H
#define LIVEPERF_MODEL_LINEAGE_H

#include "base/timeline.h"

struct machine;

/* What a space can inherit. */
enum heritage {
	HERITAGE_MAPPINGS,
	HERITAGE_JITDUMPS,
	HERITAGE_PERF_MAPS,
	NR_HERITAGES,
};

struct lineage {
	VEC(struct fork_chain) chains;
	VEC(struct generation) generations; /* by space; the latest spaces may have none */
	bool has_code;			    /* the indexes of jitdumps and perf maps hold */
};

/* To be called whenever the machine is frozen, after its jitdumps are read. */
void lineage__update(struct lineage *lineage, const struct machine *machine);
void lineage__exit(struct lineage *lineage);

/*
 * Returns @space or one of its ancestors. Its parent is the nearest ancestor of @space that may
 * have something of this kind at @addr. An ancestor that has no perf map is never skipped for
 * those.
 */
u32 lineage__skip(const struct lineage *lineage, enum heritage kind, u32 space, u64 addr);

#endif
