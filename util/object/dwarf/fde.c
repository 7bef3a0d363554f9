// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/fde.h"

#include <dwarf.h>

#include "base/sort.h"
#include "object/dwarf/dwarf-lines.h"

/* A JIT function's own table is this small, and is searched from end to end. */
#define SMALL_SECTION 1024

struct fde_index {
	VEC(struct keyed) entries; /* addresses and offsets */
};

struct cfi_section {
	struct span data;
	u64 addr;
	bool is_debug, is_64bit, swap;
};

struct cie {
	u8 encoding;
	bool has_data;
};

void fde_finder__exit(struct fde_finder *finder)
{
	vec__for_each(index, &finder->indexes)
		vec__exit(&index->entries);
	vec__exit(&finder->indexes);
	u64map__exit(&finder->by_section);
}

size_t fde_finder__weight(const struct fde_finder *finder)
{
	size_t weight = 0;

	vec__for_each(index, &finder->indexes)
		weight += vec__weight(&index->entries);
	return weight;
}

static struct cursor cfi_section__at(const struct cfi_section *section, u64 offset)
{
	struct cursor cur = cursor__make(section->data.data, section->data.size, section->swap);

	cursor__take(&cur, offset);
	return cur;
}

static u64 read_pointer(const struct cfi_section *section, struct cursor *cur, u8 encoding)
{
	u64 here = section->addr + (cur->pos - section->data.data), value = 0;

	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		value = dwarf__word(cur, section->is_64bit ? 8 : 4);
		break;
	case DW_EH_PE_uleb128:
		value = cursor__uleb(cur);
		break;
	case DW_EH_PE_sleb128:
		value = cursor__sleb(cur);
		break;
	case DW_EH_PE_udata2:
		value = cursor__u16(cur);
		break;
	case DW_EH_PE_sdata2:
		value = (int16_t)cursor__u16(cur);
		break;
	case DW_EH_PE_udata4:
		value = cursor__u32(cur);
		break;
	case DW_EH_PE_sdata4:
		value = (s32)cursor__u32(cur);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value = cursor__u64(cur);
		break;
	default:
		cursor__take(cur, UINT64_MAX);
	}
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		value += here;
	return section->is_64bit ? value : (u32)value;
}

static void read_augmentation(const struct cfi_section *section, const char *letters,
			      struct cursor data, struct cie *cie, struct fde *fde)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->encoding = cursor__u8(&data);
		else if (*letters == 'P')
			read_pointer(section, &data, cursor__u8(&data));
		else if (*letters == 'L')
			cursor__u8(&data);
		else if (*letters == 'S')
			fde->is_signal = true;
	}
}

static bool read_cie(const struct cfi_section *section, u64 offset, struct cie *cie,
		     struct fde *fde)
{
	struct cursor cur = cfi_section__at(section, offset);
	const char *augmentation;
	size_t offset_size;
	u8 version;
	u32 id;

	cur = dwarf__unit(&cur, &offset_size);
	id = dwarf__word(&cur, section->is_debug ? offset_size : 4);
	version = cursor__u8(&cur);
	augmentation = cursor__str(&cur);
	if (id != (section->is_debug ? UINT32_MAX : 0) || version > 4 ||
	    strnlen(augmentation, 16) == 16)
		return false;
	cursor__take(&cur, version == 4 ? 2 : 0);
	*fde = (struct fde){ .in_debug_frame = section->is_debug };
	fde->code_align = cursor__uleb(&cur);
	fde->data_align = cursor__sleb(&cur);
	fde->ra_column = version == 1 ? cursor__u8(&cur) : cursor__uleb(&cur);
	*cie = (struct cie){ DW_EH_PE_absptr, augmentation[0] == 'z' };
	if (cie->has_data)
		read_augmentation(section, augmentation, cursor__sub(&cur, cursor__uleb(&cur)), cie,
				  fde);
	else if (*augmentation && strcmp(augmentation, "S"))
		return false;
	fde->is_signal |= *augmentation == 'S';
	fde->initial = (struct span){ cur.pos, cursor__left(&cur) };
	return !cur.overrun;
}

/* Steps over an entry. False if it is a CIE, or damaged. */
static bool read_fde(const struct cfi_section *section, struct cursor *entries, struct fde *fde)
{
	size_t offset_size;
	struct cursor cur = dwarf__unit(entries, &offset_size);
	u64 here, link;
	struct cie cie;

	if (cur.overrun || !cursor__left(&cur))
		return false;
	here = cur.pos - section->data.data;
	link = dwarf__word(&cur, section->is_debug ? offset_size : 4);
	if ((!section->is_debug && !link) ||
	    !read_cie(section, section->is_debug ? link : here - link, &cie, fde))
		return false;
	fde->start = read_pointer(section, &cur, cie.encoding);
	fde->size = read_pointer(section, &cur, cie.encoding & 0x0f);
	if (cie.has_data)
		cursor__take(&cur, cursor__uleb(&cur));
	fde->instructions = (struct span){ cur.pos, cursor__left(&cur) };
	/* The linker leaves discarded code at address 0. */
	return !cur.overrun && fde->size && (fde->start || !section->is_debug);
}

static bool covers(const struct cfi_section *section, u64 offset, u64 pc, struct fde *fde)
{
	struct cursor cur = cfi_section__at(section, offset);

	return read_fde(section, &cur, fde) && pc - fde->start < fde->size;
}

/* 1 and the offset of the nearest entry, 0 if there is none, or -1 if the header has no table. */
static int search_header(const struct dso_cfi *cfi, u64 *offset)
{
	struct cfi_section header = { .data = cfi->eh_frame_hdr,
				      .addr = cfi->eh_frame_hdr_addr,
				      .is_64bit = cfi->is_64bit,
				      .swap = cfi->swap };
	struct cursor cur = cfi_section__at(&header, 0);
	const u8 *fields = cursor__take(&cur, 4), *table;
	s64 wanted = cfi->pc - header.addr;
	u64 low = 0, high;

	if (!fields || fields[0] != 1 || fields[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return -1;
	read_pointer(&header, &cur, fields[1]);
	high = read_pointer(&header, &cur, fields[2]);
	table = cursor__take_array(&cur, high, 8);
	if (cur.overrun || !high)
		return -1;
	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if ((s32)load_u32(table + middle * 8, cfi->swap) <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		*offset = header.addr + (s32)load_u32(table + low * 8 - 4, cfi->swap) -
			  cfi->eh_frame_addr;
	return low > 0;
}

static const struct fde_index *index_of(struct fde_finder *finder,
					const struct cfi_section *section)
{
	u32 *id = u64map__slot(&finder->by_section, (uintptr_t)section->data.data);
	struct cursor cur = cfi_section__at(section, 0);
	struct fde_index *index;
	struct fde fde;

	if (*id != NO_ID)
		return &finder->indexes.items[*id];
	*id = finder->indexes.nr;
	index = vec__add(&finder->indexes);
	while (cursor__left(&cur)) {
		u64 offset = cur.pos - section->data.data;

		if (read_fde(section, &cur, &fde))
			vec__push(&index->entries, (struct keyed){ fde.start, offset });
	}
	keyed__sort(index->entries.items, index->entries.nr);
	return index;
}

static bool search_section(struct fde_finder *finder, const struct cfi_section *section, u64 pc,
			   struct fde *fde)
{
	struct cursor cur = cfi_section__at(section, 0);
	const struct fde_index *index;
	size_t nr;

	if (section->data.size <= SMALL_SECTION) {
		while (cursor__left(&cur)) {
			if (read_fde(section, &cur, fde) && pc - fde->start < fde->size)
				return true;
		}
		return false;
	}
	index = index_of(finder, section);
	nr = vec__count_at_most(&index->entries, key, pc);
	return nr && covers(section, index->entries.items[nr - 1].value, pc, fde);
}

bool fde_finder__find(struct fde_finder *finder, const struct dso_cfi *cfi, struct fde *fde)
{
	struct cfi_section eh = { .data = cfi->eh_frame,
				  .addr = cfi->eh_frame_addr,
				  .is_64bit = cfi->is_64bit,
				  .swap = cfi->swap };
	struct cfi_section debug = { .data = cfi->debug_frame,
				     .is_debug = true,
				     .is_64bit = cfi->is_64bit,
				     .swap = cfi->swap };
	u64 offset = 0;
	int listed = eh.data.size > SMALL_SECTION ? search_header(cfi, &offset) : -1;

	if (listed < 0 ? search_section(finder, &eh, cfi->pc, fde) :
			 listed && covers(&eh, offset, cfi->pc, fde))
		return true;
	return search_section(finder, &debug, cfi->pc, fde);
}
