/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A whole jitdump as one dso, read in place. Its offsets run through the loads in the order of
 * the file, with a gap after each, so that every compilation of a function has its own.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_JITDUMP_H
#define LIVEPERF_OBJECT_DSO_DSO_JITDUMP_H

#include "format/jitdump.h"
#include "object/dso/dso.h"

/* @member names the copy that the recording may hold. */
struct dso *dso_jitdump__new(const struct dso_id *id, const char *member, struct locator *locator);

/*
 * The rest want the dso loaded. What they return stays valid until the next refresh, which needs
 * the dso alone.
 */
const struct jitdump *dso_jitdump__dump(const struct dso *dso);
/* NULL if it came from the recording. */
const char *dso_jitdump__found_at(const struct dso *dso);
u32 dso_jitdump__line_bias(const struct dso *dso);
u64 dso_jitdump__offset(const struct dso *dso, u32 load);

/* In place of loading it: takes in what has been added to its member, and looks for no file. */
void dso_jitdump__refresh(struct dso *dso);

#endif
