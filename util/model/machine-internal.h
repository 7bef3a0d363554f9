/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that implement machine.h share. */
#ifndef LIVEPERF_MODEL_MACHINE_INTERNAL_H
#define LIVEPERF_MODEL_MACHINE_INTERNAL_H

#include "model/machine.h"

u32 machine__add_space(struct machine *machine, s32 pid, u32 parent);
void machine__add_mapping(struct machine *machine, u32 space, u64 start, u64 size,
			  struct mapping mapping);
/* Takes @dso over, and makes its names printable. One from the pool may take its place. */
u32 machine__add_dso(struct machine *machine, struct dso *dso);
/* Where the dso with this identity is noted: NO_ID if it is new. Valid until the next call. */
u32 *machine__dso_slot(struct machine *machine, const struct dso_id *id, u64 detail);
/* The header's entry for @path, or NULL. */
const struct build_id_entry *machine__find_build_id(const struct machine *machine, const char *path,
						    bool guest);

static inline bool machine__is_series(const struct machine *machine)
{
	return machine->recording->slices.nr;
}

/* Returns whether the dso at @index, which an earlier slice may have made, is this one's @id. */
bool machine__share_file(struct machine *machine, u32 index, const struct dso_id *id);
void machine__share_kernel(struct machine *machine, u32 index);
/* Returns a key that two slices agree on if they read the same bytes for a process's @member. */
u64 machine__identify_jit_file(const struct machine *machine, const struct space *space,
			       const char *member);
/* Fills in the ->originals of every jit. */
void machine__find_originals(struct machine *machine);

void machine__init_versions(struct machine *machine);
/* Returns the index and the *@member of the bundle's copy of what @mmap maps now, or NO_ID. */
u32 machine__find_version(const struct machine *machine, const struct mmap_record *mmap,
			  const char **member);

void machine__init_jits(struct machine *machine);
/* Returns the dso of the perf map of the space at @index, which is made if need be. */
u32 machine__perf_map(struct machine *machine, u32 index);
/* Gives the space a perf map if its process is known to have written one. */
void machine__look_for_perf_map(struct machine *machine, u32 index);
void machine__add_jit(struct machine *machine, u32 space, const struct mmap_record *mmap,
		      u64 position);
/* For a space that has just been forked. */
void machine__inherit_jit(struct machine *machine, u32 space);
void machine__update_jits(struct machine *machine);

void machine__init_kernels(struct machine *machine);
/* The one handler for all three kinds of record. */
void machine__map_kernel(struct machine *machine, const struct mmap_record *mmap);
void machine__apply_ksymbol(struct machine *machine, const struct ksymbol_record *announced);
void machine__apply_bpf_event(struct machine *machine, const struct record *record);

#endif
