/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the line table of one compilation unit, in DWARF 2 to 5. A zeroed table is empty, and a
 * damaged one keeps the sequences before the damage. One thread at a time may use a table.
 *
 * This stands in for libdw's dwarf_getsrc_die(), which sorts all the rows of a unit into one list.
 * Here they stay in their sequences, which are sorted already. The "libraries" benchmark shows
 * 'script' over a fifth faster for it, and tests/lines.c compares the two.
 */
#ifndef LIVEPERF_OBJECT_DWARF_DWARF_LINES_H
#define LIVEPERF_OBJECT_DWARF_DWARF_LINES_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"

/* How many functions with one address are told apart, in a unit. */
#define MAX_TWINS 256

struct line_sections {
	struct span lines, strings, line_strings;
	bool swap;
};

struct line_row {
	u64 addr;
	u32 file, line;
};

struct line_table {
	const char *unit_dir;
	str_vec dirs;
	VEC(struct line_file) files;
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
};

/* Reads the table at @offset. It points into the sections and @unit_dir, which may be NULL. */
void line_table__init(struct line_table *table, const struct line_sections *sections, u64 offset,
		      const char *unit_dir);
void line_table__exit(struct line_table *table);

/*
 * Returns the row that covers @addr, or NULL. Functions that were folded into one each have rows
 * there. Then those count that begin soonest after the file and line in @declared, or the first.
 */
const struct line_row *line_table__find(const struct line_table *table, u64 addr,
					const struct line_row *declared);
/* Returns the path of the file with this @number, or NULL. It is made in @arena on first use. */
const char *line_table__file(struct line_table *table, u64 number, struct arena *arena);

/* Steps over a unit's length and returns its contents. Sets the size of offsets in it: 4 or 8. */
static inline struct cursor dwarf__unit(struct cursor *cur, size_t *offset_size)
{
	u64 length = cursor__u32(cur);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor__sub(cur, length == UINT32_MAX ? cursor__u64(cur) : length);
}

static inline u64 dwarf__word(struct cursor *cur, size_t size)
{
	return size == 8 ? cursor__u64(cur) : cursor__u32(cur);
}

#endif
