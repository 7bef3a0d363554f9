/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Twins are functions with the same code, which a compiler or linker has folded into one. All their
 * symbols may stay, or all their DWARF, and the name, lines and inlined calls that are shown have
 * to be those of one twin. Safe across threads.
 */
#ifndef LIVEPERF_OBJECT_DWARF_TWINS_H
#define LIVEPERF_OBJECT_DWARF_TWINS_H

#include "object/elf/elf-file.h"

/* Returns whether a linker that can fold code has made the file: lld, gold or mold. */
bool twins__linker_folds(const struct elf_file *elf);

/* Returns whether any of the symbols at one address is shown otherwise than the @usual one. */
bool twins__differ(const str_vec *symbols, const char *usual);

/* Returns how surely @described, which is a name from DWARF, is that of @symbol; 0 if it is not. */
int twins__likeness(const char *symbol, const char *described);

/*
 * Returns that of the @symbols which belongs to the first possible of the @described functions, or
 * else the @usual one. The symbols are in the order of their table.
 */
const char *twins__choose(const str_vec *symbols, const char *usual, const str_vec *described);

#endif
