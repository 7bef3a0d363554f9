/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds and holds the .dwp package and the .dwo files of one program. A file is opened when a unit
 * in it is wanted, and counts only if it has that unit's id. One thread at a time may use it.
 */
#ifndef LIVEPERF_OBJECT_DWARF_SPLIT_FILES_H
#define LIVEPERF_OBJECT_DWARF_SPLIT_FILES_H

#include "object/dwarf/split-unit.h"
#include "object/locator.h"

struct split_file {
	char *member; /* its name in a bundle */
	struct located file;
	struct elf_file elf;
};

/* The caller sets the first three members, which must outlive it, and zeroes the others. */
struct split_files {
	struct locator *locator;
	const struct dso_id *program;
	const struct build_id *build_id;

	VEC(struct split_file *) files;
	struct split_file *package; /* one of those, or NULL */
	bool has_warned;
};

void split_files__exit(struct split_files *files);

/*
 * Returns the unit, which the caller deletes before @files, and sets *@from to its file. Returns
 * NULL if it is nowhere, and then warns once.
 */
struct split_unit *split_files__open_unit(struct split_files *files,
					  const struct skeleton *skeleton,
					  const struct split_file **from);

/* Returns whether any of them came from the recording. */
bool split_files__are_in_bundle(const struct split_files *files);
/* Returns roughly how many bytes of memory they hold. */
size_t split_files__weight(const struct split_files *files);

#endif
