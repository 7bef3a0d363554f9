/* SPDX-License-Identifier: GPL-2.0-only */
/* What it takes to read a relocatable file, such as a kernel module, as if it had been linked. */
#ifndef LIVEPERF_OBJECT_ELF_ELF_MODULE_H
#define LIVEPERF_OBJECT_ELF_ELF_MODULE_H

#include "object/elf/elf-file.h"

/* Not 0, where debug information puts code that was discarded. */
#define MODULE_TEXT_ADDR 0x10000

/* Gives the sections addresses: .text first, then the other code as the kernel loads it. */
void elf_module__lay_out(struct elf_file *elf);

/*
 * Applies those addresses to copies of the debug sections. Returns false if the relocations of the
 * file's machine are not supported.
 */
bool elf_module__relocate_dwarf(struct elf_file *elf);

#endif
