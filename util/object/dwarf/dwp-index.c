// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwp-index.h"

/* The formats define eight kinds of section. */
#define MAX_COLUMNS 16
/* Tables are at most two thirds full, so only a damaged one has longer runs. */
#define MAX_PROBES 256

struct dwp_index {
	bool is_gnu, swap;
	u32 nr_columns, nr_units, nr_slots;
	const u8 *ids, *rows; /* by slot */
	const u8 *kinds;      /* by column */
	const u8 *offsets, *sizes;
};

static bool dwp_index__parse(struct dwp_index *index, struct cursor cur)
{
	struct cursor version = cur;
	u64 nr_cells;

	*index = (struct dwp_index){ .is_gnu = cursor__u32(&cur) == 2, .swap = cur.swap };
	index->nr_columns = cursor__u32(&cur);
	index->nr_units = cursor__u32(&cur);
	index->nr_slots = cursor__u32(&cur);
	nr_cells = (u64)index->nr_units * index->nr_columns;
	index->ids = cursor__take_array(&cur, index->nr_slots, sizeof(u64));
	index->rows = cursor__take_array(&cur, index->nr_slots, sizeof(u32));
	index->kinds = cursor__take_array(&cur, index->nr_columns, sizeof(u32));
	index->offsets = cursor__take_array(&cur, nr_cells, sizeof(u32));
	index->sizes = cursor__take_array(&cur, nr_cells, sizeof(u32));
	return !cur.overrun && index->nr_slots && index->nr_columns <= MAX_COLUMNS &&
	       (index->is_gnu || cursor__u16(&version) == 5);
}

static u32 dwp_index__word(const struct dwp_index *index, const u8 *table, size_t at)
{
	return load_u32(table + at * sizeof(u32), index->swap);
}

/* Rows count from 1. Returns 0 if the unit has none. */
static u32 dwp_index__find_row(const struct dwp_index *index, u64 id)
{
	size_t mask = index->nr_slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;

	for (int tries = 0; tries < MAX_PROBES; tries++, slot = (slot + step) & mask) {
		u32 row = dwp_index__word(index, index->rows, slot);

		if (!row || load_u64(index->ids + slot * sizeof(u64), index->swap) == id)
			return row <= index->nr_units ? row : 0;
	}
	return 0;
}

/* Returns NR_DWP_SECTIONS for a column that is of no interest. */
static enum dwp_section dwp_index__section(const struct dwp_index *index, size_t column)
{
	switch (dwp_index__word(index, index->kinds, column)) {
	case 1:
		return DWP_INFO;
	case 3:
		return DWP_ABBREV;
	case 6:
		return DWP_STR_OFFSETS;
	case 8: /* macros, to GNU */
		return index->is_gnu ? NR_DWP_SECTIONS : DWP_RNGLISTS;
	default:
		return NR_DWP_SECTIONS;
	}
}

bool dwp_index__narrow(struct cursor bytes, u64 id, struct span sections[NR_DWP_SECTIONS])
{
	struct span parts[NR_DWP_SECTIONS] = { 0 };
	struct dwp_index index;
	size_t row;

	row = dwp_index__parse(&index, bytes) ? dwp_index__find_row(&index, id) : 0;
	if (!row)
		return false;
	for (size_t column = 0; column < index.nr_columns; column++) {
		enum dwp_section section = dwp_index__section(&index, column);
		size_t cell = (row - 1) * index.nr_columns + column;
		u32 size = dwp_index__word(&index, index.sizes, cell);
		struct cursor whole;

		if (section == NR_DWP_SECTIONS)
			continue;
		whole = cursor__make(sections[section].data, sections[section].size, false);
		cursor__take(&whole, dwp_index__word(&index, index.offsets, cell));
		parts[section] = (struct span){ cursor__take(&whole, size), size };
		if (whole.overrun)
			return false;
	}
	memcpy(sections, parts, sizeof(parts));
	return true;
}
