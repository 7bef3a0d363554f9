// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwarf-lines.h"

#include <dwarf.h>

#include "base/sort.h"

struct line_file {
	const char *name, *path;
	u64 dir;
};

struct line_sequence {
	u64 start, end;
	size_t first_row, nr_rows;
	u32 first_file, first_line; /* even if that row covers nothing */
};

struct line_header {
	const struct line_sections *sections;
	size_t offset_size;
	u8 instruction_size, line_range, opcode_base;
	int8_t line_base;
	const u8 *nr_operands;
};

static const char *string_at(struct span strings, u64 offset)
{
	struct cursor cur = cursor__make(strings.data, strings.size, false);

	cursor__take(&cur, offset);
	return cursor__str(&cur);
}

static void read_field(const struct line_header *header, struct cursor *cur, u64 form,
		       const char **text, u64 *number)
{
	switch (form) {
	case DW_FORM_string:
		*text = cursor__str(cur);
		break;
	case DW_FORM_strp:
		*text = string_at(header->sections->strings, dwarf__word(cur, header->offset_size));
		break;
	case DW_FORM_line_strp:
		*text = string_at(header->sections->line_strings,
				  dwarf__word(cur, header->offset_size));
		break;
	case DW_FORM_udata:
		*number = cursor__uleb(cur);
		break;
	case DW_FORM_data1:
		*number = cursor__u8(cur);
		break;
	case DW_FORM_data2:
		*number = cursor__u16(cur);
		break;
	case DW_FORM_data4:
	case DW_FORM_data8:
		*number = dwarf__word(cur, form == DW_FORM_data4 ? 4 : 8);
		break;
	case DW_FORM_data16:
		cursor__take(cur, 16);
		break;
	case DW_FORM_block:
		cursor__take(cur, cursor__uleb(cur));
		break;
	default:
		cursor__take(cur, UINT64_MAX);
	}
}

/* A DWARF 5 list of directories or files: a description of the fields, then the entries. */
static void read_entries(struct line_table *table, const struct line_header *header,
			 struct cursor *cur, bool are_dirs)
{
	u8 nr_fields = cursor__u8(cur);
	struct cursor description = *cur;

	for (int i = 0; i < 2 * nr_fields; i++)
		cursor__uleb(cur);
	for (u64 left = cursor__uleb(cur); left && nr_fields && !cur->overrun; left--) {
		struct line_file entry = { .name = "" };
		struct cursor fields = description;

		for (int i = 0; i < nr_fields; i++) {
			u64 meaning = cursor__uleb(&fields), number = 0;
			const char *text = "";

			read_field(header, cur, cursor__uleb(&fields), &text, &number);
			if (meaning == DW_LNCT_path)
				entry.name = text;
			else if (meaning == DW_LNCT_directory_index)
				entry.dir = number;
		}
		if (are_dirs)
			vec__push(&table->dirs, entry.name);
		else
			vec__push(&table->files, entry);
	}
}

/* Before DWARF 5 both lists count from 1. */
static void read_old_entries(struct line_table *table, struct cursor *cur)
{
	const char *name;

	vec__push(&table->dirs, "");
	while (*(name = cursor__str(cur)))
		vec__push(&table->dirs, name);
	vec__push(&table->files, (struct line_file){ .name = "" });
	while (*(name = cursor__str(cur))) {
		vec__push(&table->files,
			  (struct line_file){ .name = name, .dir = cursor__uleb(cur) });
		cursor__uleb(cur);
		cursor__uleb(cur);
	}
}

static bool read_header(struct line_table *table, struct line_header *header, struct cursor *unit)
{
	u16 version = cursor__u16(unit);
	struct cursor cur;

	if (version < 2 || version > 5)
		return false;
	cursor__take(unit, version == 5 ? 2 : 0);
	cur = cursor__sub(unit, dwarf__word(unit, header->offset_size));
	header->instruction_size = cursor__u8(&cur);
	cursor__take(&cur, version >= 4 ? 2 : 1);
	header->line_base = (int8_t)cursor__u8(&cur);
	header->line_range = cursor__u8(&cur);
	header->opcode_base = cursor__u8(&cur);
	header->nr_operands = cursor__take(&cur, header->opcode_base - 1);
	if (cur.overrun || !header->line_range)
		return false;
	if (version == 5) {
		read_entries(table, header, &cur, true);
		read_entries(table, header, &cur, false);
	} else {
		read_old_entries(table, &cur);
	}
	return true;
}

/* Of the rows at one address only the last covers anything. */
static void add_row(struct line_table *table, struct line_sequence *sequence,
		    const struct line_row *row)
{
	if (table->rows.nr == sequence->first_row) {
		sequence->start = row->addr;
		sequence->first_file = row->file;
		sequence->first_line = row->line;
	} else if (vec__last(&table->rows)->addr == row->addr) {
		table->rows.nr--;
	}
	vec__push(&table->rows, *row);
}

static void end_sequence(struct line_table *table, struct line_sequence *sequence, u64 end)
{
	sequence->end = end;
	sequence->nr_rows = table->rows.nr - sequence->first_row;
	/* The linker leaves discarded code at address 0. */
	if (sequence->start && sequence->start < end)
		vec__push(&table->sequences, *sequence);
	else
		table->rows.nr = sequence->first_row;
}

static void run_sequence(struct line_table *table, const struct line_header *header,
			 struct cursor *cur)
{
	struct line_row row = { .file = 1, .line = 1 };
	struct line_sequence sequence = { .first_row = table->rows.nr };

	while (cursor__left(cur)) {
		u8 opcode = cursor__u8(cur);
		struct cursor operands;

		if (opcode >= header->opcode_base) {
			opcode -= header->opcode_base;
			row.addr += opcode / header->line_range * header->instruction_size;
			row.line += header->line_base + opcode % header->line_range;
			add_row(table, &sequence, &row);
			continue;
		}
		switch (opcode) {
		case 0:
			operands = cursor__sub(cur, cursor__uleb(cur));
			opcode = cursor__u8(&operands);
			if (opcode == DW_LNE_end_sequence) {
				end_sequence(table, &sequence, row.addr);
				return;
			}
			if (opcode == DW_LNE_set_address)
				row.addr = dwarf__word(&operands, cursor__left(&operands));
			break;
		case DW_LNS_copy:
			add_row(table, &sequence, &row);
			break;
		case DW_LNS_advance_pc:
			row.addr += cursor__uleb(cur) * header->instruction_size;
			break;
		case DW_LNS_advance_line:
			row.line += (u32)cursor__sleb(cur);
			break;
		case DW_LNS_set_file:
			row.file = cursor__uleb(cur);
			break;
		case DW_LNS_const_add_pc:
			row.addr += (255 - header->opcode_base) / header->line_range *
				    header->instruction_size;
			break;
		case DW_LNS_fixed_advance_pc:
			row.addr += cursor__u16(cur);
			break;
		default:
			for (int i = 0; i < header->nr_operands[opcode - 1]; i++)
				cursor__uleb(cur);
		}
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(b->first_row, a->first_row);
}

void line_table__init(struct line_table *table, const struct line_sections *sections, u64 offset,
		      const char *unit_dir)
{
	struct cursor cur =
		cursor__make(sections->lines.data, sections->lines.size, sections->swap);
	struct line_header header = { .sections = sections };

	*table = (struct line_table){ .unit_dir = unit_dir };
	cursor__take(&cur, offset);
	cur = dwarf__unit(&cur, &header.offset_size);
	if (!read_header(table, &header, &cur))
		return;
	while (cursor__left(&cur))
		run_sequence(table, &header, &cur);
	vec__sort(&table->sequences, compare_sequences);
}

void line_table__exit(struct line_table *table)
{
	vec__exit(&table->dirs);
	vec__exit(&table->files);
	vec__exit(&table->rows);
	vec__exit(&table->sequences);
}

static u64 line_sequence__distance(const struct line_sequence *sequence,
				   const struct line_row *declared)
{
	if (sequence->first_file != declared->file || sequence->first_line < declared->line)
		return UINT64_MAX;
	return sequence->first_line - declared->line;
}

const struct line_row *line_table__find(const struct line_table *table, u64 addr,
					const struct line_row *declared)
{
	size_t nr = vec__count_at_most(&table->sequences, start, addr);
	const struct line_sequence *sequence = nr ? &table->sequences.items[nr - 1] : NULL;
	const struct line_row *rows;

	if (!sequence || addr >= sequence->end)
		return NULL;
	for (int tries = MAX_TWINS; tries && --nr; tries--) {
		const struct line_sequence *twin = &table->sequences.items[nr - 1];

		if (twin->start != sequence->start || twin->end != sequence->end)
			break;
		if (line_sequence__distance(twin, declared) <
		    line_sequence__distance(sequence, declared))
			sequence = twin;
	}
	rows = table->rows.items + sequence->first_row;
	nr = count_at_most(&rows->addr, sequence->nr_rows, sizeof(*rows), addr);
	return nr ? &rows[nr - 1] : NULL;
}

static const char *join(const char *dir, const char *path, struct arena *arena)
{
	if (path[0] == '/' || !dir || !*dir)
		return path;
	return arena__printf(arena, "%s%s%s", dir, dir[strlen(dir) - 1] == '/' ? "" : "/", path);
}

const char *line_table__file(struct line_table *table, u64 number, struct arena *arena)
{
	struct line_file *file = number < table->files.nr ? &table->files.items[number] : NULL;
	const char *dir;

	if (!file || !*file->name)
		return NULL;
	if (!file->path) {
		dir = file->dir < table->dirs.nr ? table->dirs.items[file->dir] : "";
		file->path = join(dir, file->name, arena);
		/* In DWARF 5 the first directory is the unit's own. */
		if (file->dir || !*dir)
			file->path = join(table->unit_dir, file->path, arena);
	}
	return file->path;
}
