/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The dso backend for ELF files, with their separate debug files. What an offset means depends on
 * the kind:
 *
 *	DSO_FILE	a file offset
 *	DSO_KERNEL	a link-time address in vmlinux
 *	DSO_MODULE	the distance from the start of .text; the module's other code follows it
 *
 * Files are mapped and keep no descriptor. Safe across threads.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_ELF_H
#define LIVEPERF_OBJECT_DSO_DSO_ELF_H

#include "object/dso/dso.h"

struct dso *dso_elf__new(enum dso_kind kind, const struct dso_id *id, struct locator *locator);
bool dso__is_elf(const struct dso *dso);

/* The value of the symbol called @name, by a linear search. */
bool dso_elf__symbol_address(struct dso *dso, const char *name, u64 *addr);

/* A file that the dso is read from, with its name in a bundle. Both live as long as the dso. */
struct dso_file {
	const char *member;
	struct span bytes;
};

#define DSO_MAX_FILES 3

/* The binary, its debug file and its dwz file, where found. Returns how many; 0 if not ELF. */
size_t dso_elf__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES]);

#endif
