/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the ELF files that lie inside another file, a pack, such as the libraries in an apk or jar.
 *
 * One that was mapped from there is stored as it is and starts on a page, so it is found by its own
 * header, whatever the format around it. Only the pages before an offset that is asked about are
 * looked at, each once. One thread at a time may use a pack.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_PACK_H
#define LIVEPERF_OBJECT_ELF_ELF_PACK_H

#include "base/hash.h"
#include "object/elf/elf-file.h"

struct packed_elf {
	u64 start, end; /* offsets in the pack; up to the end of its last segment */
};

/* The caller sets the first two members, as for elf_file__init_part(), and zeroes the others. */
struct elf_pack {
	struct span bytes;
	struct file_copy *source;

	VEC(struct packed_elf) files; /* those found so far */
	struct u64map scanned;	      /* stretches */
	size_t nr_parsed;
};

void elf_pack__exit(struct elf_pack *pack);

/* Returns the index in ->files of the one that has @offset, or NO_ID. None starts at offset 0. */
u32 elf_pack__find(struct elf_pack *pack, u64 offset);

/* Returns the name that a zip archive has for the file at @start, to be freed; or NULL. */
char *elf_pack__name(const struct elf_pack *pack, u64 start);

#endif
