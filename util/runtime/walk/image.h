/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The program or library that holds a runtime, while it is inspected. Addresses are those of
 * the linker, and the file is untrusted. One thread at a time may use an image.
 */
#ifndef LIVEPERF_RUNTIME_WALK_IMAGE_H
#define LIVEPERF_RUNTIME_WALK_IMAGE_H

#include "base/range-set.h"
#include "object/elf/elf-symtab.h"

struct image {
	const char *path; /* as the process has it; borrowed */
	struct elf_file elf;
	struct elf_symtab exported;
	struct file_copy *copy;
};

/* @fd stays the caller's. It fails for a file that is no 64-bit ELF file in our byte order. */
int image__open(struct image *image, int fd, const char *path);
void image__close(struct image *image);

/* Returns the address of a symbol that the file defines, or 0. */
u64 image__symbol(const struct image *image, const char *name);
/* Returns whether the file defines and exports it, which is quicker to find out. */
bool image__exports(const struct image *image, const char *name);
typedef void symbol_reader(void *ctx, const char *name, u64 address, u64 size);
/* Shows @reader the symbols whose names start with @prefix, in a table of type SHT_DYNSYM or
 * SHT_SYMTAB. */
void image__list_symbols(const struct image *image, u32 type, const char *prefix,
			 symbol_reader *reader, void *ctx);
/* Returns the linker's address of its code, less the offset of that in the file. */
u64 image__code_shift(const struct image *image);
/* Returns up to @limit of the file's bytes from @address on. */
struct span image__bytes(const struct image *image, u64 address, size_t limit);
/* Returns the contents of a section such as ".rodata", which are empty if there is none. */
struct span image__section(const struct image *image, const char *name);

/*
 * Adds the function at @address to @set, together with the cold part that a compiler may have split
 * off it. It goes by the unwinding tables, so the file may be stripped.
 */
void image__add_function(const struct image *image, u64 address, range_set *set);

#endif
