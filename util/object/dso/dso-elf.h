/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The dso backend for ELF files, with their separate debug files. What an offset means depends on
 * the constructor:
 *
 *	dso_elf__new()		a file offset in a program, a library or the vdso
 *	dso_elf__new_vmlinux()	a link-time address
 *	dso_elf__new_module()	the distance from the start of .text; other code follows that
 *
 * Files are mapped and keep no descriptor, unless the locator is live. Then the parts that are
 *asked about are read into memory, and each file keeps one. Safe across threads.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_ELF_H
#define LIVEPERF_OBJECT_DSO_DSO_ELF_H

#include "object/dso/dso.h"

struct dso *dso_elf__new(const struct dso_id *id, struct locator *locator);
struct dso *dso_elf__new_vmlinux(const struct dso_id *id, struct locator *locator);
struct dso *dso_elf__new_module(const struct dso_id *id, struct locator *locator);

/* Finds the value of the symbol called @name, by a linear search. Any dso may be asked. */
bool dso_elf__symbol_address(struct dso *dso, const char *name, u64 *addr);
/* Returns whether the name of any symbol ends in @text, and says how large all names are. */
bool dso_elf__mentions(struct dso *dso, const char *text, size_t *names_size);
/* Calls @take with the name of every symbol, defined or not. Any dso may be asked. */
void dso_elf__list_symbols(struct dso *dso, void (*take)(void *ctx, const char *name), void *ctx);

#endif
