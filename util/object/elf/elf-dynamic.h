/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the dynamic segment says about an ELF file. The loader reads no section headers, so a file
 * can have lost them and still have its dynamic symbols. The rules of elf-file.h apply.
 */
#ifndef LIVEPERF_OBJECT_ELF_ELF_DYNAMIC_H
#define LIVEPERF_OBJECT_ELF_ELF_DYNAMIC_H

#include "object/elf/elf-file.h"

/* Returns the name that programs ask for a library by, or NULL. */
const char *elf_dynamic__soname(const struct elf_file *elf);

/*
 * Gives a file that has no sections those that its segments imply: .dynsym, .dynstr, the tables of
 * relocations, .plt if that can be told, and one without contents for each loaded segment.
 */
void elf_dynamic__restore_sections(struct elf_file *elf);

#endif
