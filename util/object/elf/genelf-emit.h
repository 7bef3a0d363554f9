/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two halves of genelf share. */
#ifndef LIVEPERF_OBJECT_ELF_GENELF_EMIT_H
#define LIVEPERF_OBJECT_ELF_GENELF_EMIT_H

#include "object/elf/genelf.h"

static inline void genelf__u16(const struct genelf *elf, struct buf *out, u16 value)
{
	buf__u16(out, elf->swap ? __builtin_bswap16(value) : value);
}

static inline void genelf__u32(const struct genelf *elf, struct buf *out, u32 value)
{
	buf__u32(out, elf->swap ? __builtin_bswap32(value) : value);
}

static inline void genelf__word(const struct genelf *elf, struct buf *out, u64 value)
{
	if (elf->is_64bit)
		buf__u64(out, elf->swap ? __builtin_bswap64(value) : value);
	else
		genelf__u32(elf, out, value);
}

static inline void genelf__patch_u32(const struct genelf *elf, struct buf *out, size_t at,
				     u32 value)
{
	value = elf->swap ? __builtin_bswap32(value) : value;
	memcpy(out->data + at, &value, sizeof(value));
}

static inline void genelf__string(struct buf *out, const char *str)
{
	buf__add(out, str, strlen(str) + 1);
}

/* Each appends one DWARF section. One unit covers all the functions, whose offsets are set. */
void genelf__debug_line(const struct genelf *elf, struct buf *out);
void genelf__debug_info(const struct genelf *elf, struct buf *out);
void genelf__debug_abbrev(const struct genelf *elf, struct buf *out);
void genelf__debug_aranges(const struct genelf *elf, struct buf *out);

#endif
