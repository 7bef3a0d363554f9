/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes an ELF file for functions that were made at run time, for other tools to read. Addresses
 * in the file equal file offsets. It knows nothing of recordings, and is safe across threads.
 */
#ifndef LIVEPERF_OBJECT_ELF_GENELF_H
#define LIVEPERF_OBJECT_ELF_GENELF_H

#include "base/error.h"
#include "format/build-id.h"
#include "object/elf/elf-writer.h"

struct genelf_line {
	u64 offset; /* in the function; rows may come in any order, and past its end are dropped */
	u32 line, discriminator;
	const char *file;
};

struct genelf_function {
	const char *name;
	const u8 *code; /* NULL for zeros */
	u64 size;
	const struct genelf_line *lines;
	size_t nr_lines;
	u64 offset; /* result: where the code is in the file */
};

struct genelf {
	u16 machine;
	bool is_64bit;
	bool swap; /* write the other byte order than the host's */
	u64 align; /* p_align; 0 means 8 */
	struct genelf_function *functions;
	size_t nr_functions;
	/*
	 * For a single function, or empty: tables made for .eh_frame to follow the code at an
	 * 8-byte boundary, and .eh_frame_hdr to follow that.
	 */
	struct span eh_frame, eh_frame_hdr;

	/* Results. */
	struct build_id build_id; /* a hash of everything else in the file */
	u64 unwind_end;		  /* the file offset at which .eh_frame_hdr ends */
};

/*
 * Initializes @writer on the buffer @out and gives it the file's contents. The caller may then name
 * the file by its build-id, and must exit the writer. For more than a gigabyte of code it returns
 * -EFBIG and leaves @writer alone.
 */
int genelf__build(struct genelf *elf, struct elf_writer *writer, struct buf *out);

/*
 * Finishes the file and puts it at @path. elf-writer.h describes the choice that @by_libelf makes.
 */
int genelf__save(struct elf_writer *writer, const char *path, bool by_libelf, struct error *err);

#endif
