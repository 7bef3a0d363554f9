/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which functions, inlined or not, and which source lines an address belongs to.
 *
 * Work is done in three steps, each once and only when an address needs it: the address ranges of
 * all units, the functions and line table of one unit, the inlined calls of one function. Damage
 * costs what it touches. One thread at a time may use it.
 */
#ifndef LIVEPERF_OBJECT_DWARF_DWARF_SCOPES_H
#define LIVEPERF_OBJECT_DWARF_DWARF_SCOPES_H

#include <pthread.h>

#include "object/dwarf/split-files.h"

/*
 * Returns NULL if @elf has no DWARF to read. All the files must outlive the result; @dwz is
 * empty if there is none. @lines_by_libdw has libdw read the line tables, in place of
 * dwarf-lines.h.
 */
struct dwarf_scopes *dwarf_scopes__new(const struct elf_file *elf, const struct elf_file *dwz,
				       struct split_files *split_files, bool lines_by_libdw);
void dwarf_scopes__delete(struct dwarf_scopes *self);
/* Returns roughly how many bytes it has allocated. @self may be NULL. */
size_t dwarf_scopes__weight(const struct dwarf_scopes *self);

/*
 * As dso__find_lines(), for a link-time address. If several functions are there, the answer is for
 * the one called @symbol, which may be NULL but has to be the same each time.
 */
size_t dwarf_scopes__find(struct dwarf_scopes *self, u64 addr, const char *symbol,
			  struct source_line *lines, size_t max);
/* Appends the names of the functions at @addr, the one that was kept first. It reads no lines. */
void dwarf_scopes__functions(struct dwarf_scopes *self, u64 addr, str_vec *names);
/* Returns the .dwo or .dwp file that describes @addr, or NULL. */
const struct split_file *dwarf_scopes__split_file(struct dwarf_scopes *self, u64 addr);

/* Does the slowest part of dwarf_scopes__new() ahead of it. @lock is as for elf_file__inflate(). */
void dwarf_scopes__inflate(const struct elf_file *elf, pthread_mutex_t *lock);

#endif
