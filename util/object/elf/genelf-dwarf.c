// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "base/sort.h"
#include "base/strpool.h"
#include "base/vec.h"
#include "object/elf/genelf-emit.h"

#define DWARF_VERSION 4
#define LINE_BASE     (-5)
#define LINE_RANGE    14
#define OPCODE_BASE   13

struct line_writer {
	const struct genelf *elf;
	struct buf program, file_table;
	struct strpool files;
	const char *last_name;
	u32 last_file, nr_files;
	VEC(struct keyed) order;
};

static size_t word_size(const struct genelf *elf)
{
	return elf->is_64bit ? 8 : 4;
}

static size_t begin_length(struct buf *out)
{
	buf__u32(out, 0);
	return out->len;
}

static void end_length(const struct genelf *elf, struct buf *out, size_t start)
{
	genelf__patch_u32(elf, out, start - 4, out->len - start);
}

static u32 file_number(struct line_writer *writer, const char *name)
{
	/* An empty name would end the table. */
	name = name && *name ? name : "??";
	if (name == writer->last_name)
		return writer->last_file;
	writer->last_name = name;
	writer->last_file = strpool__intern(&writer->files, name, strlen(name)) + 1;
	if (writer->last_file > writer->nr_files) {
		writer->nr_files++;
		genelf__string(&writer->file_table, name);
		buf__fill(&writer->file_table, 0, 3); /* directory, time and size */
	}
	return writer->last_file;
}

static void extended_op(struct buf *out, u8 opcode, size_t operand_size)
{
	buf__putc(out, 0);
	buf__uleb(out, 1 + operand_size);
	buf__putc(out, opcode);
}

static void add_row(struct buf *out, u64 advance, s64 line_step, u32 discriminator)
{
	if (discriminator) {
		extended_op(out, DW_LNE_set_discriminator, (38 - __builtin_clz(discriminator)) / 7);
		buf__uleb(out, discriminator);
	}
	if (line_step < LINE_BASE || line_step >= LINE_BASE + LINE_RANGE) {
		buf__putc(out, DW_LNS_advance_line);
		buf__sleb(out, line_step);
		line_step = 0;
	}
	if (advance >= (256 - OPCODE_BASE) / LINE_RANGE) {
		buf__putc(out, DW_LNS_advance_pc);
		buf__uleb(out, advance);
		advance = 0;
	}
	buf__putc(out, OPCODE_BASE + (line_step - LINE_BASE) + advance * LINE_RANGE);
}

static void add_sequence(struct line_writer *writer, const struct genelf_function *function)
{
	struct buf *out = &writer->program;
	u32 file = 1, line = 1;
	u64 offset = 0;

	writer->order.nr = 0;
	for (size_t i = 0; i < function->nr_lines; i++) {
		if (function->lines[i].offset < function->size)
			vec__push(&writer->order, (struct keyed){ function->lines[i].offset, i });
	}
	if (!writer->order.nr)
		return;
	keyed__sort(writer->order.items, writer->order.nr);

	extended_op(out, DW_LNE_set_address, word_size(writer->elf));
	genelf__word(writer->elf, out, function->offset);
	vec__for_each(item, &writer->order) {
		const struct genelf_line *row = &function->lines[item->value];

		/* Of the rows at one address only the last covers anything. */
		if (item != vec__last(&writer->order) && item[1].key == item->key)
			continue;
		if (file_number(writer, row->file) != file) {
			file = writer->last_file;
			buf__putc(out, DW_LNS_set_file);
			buf__uleb(out, file);
		}
		add_row(out, row->offset - offset, (s64)row->line - line, row->discriminator);
		offset = row->offset;
		line = row->line;
	}
	buf__putc(out, DW_LNS_advance_pc);
	buf__uleb(out, function->size - offset);
	extended_op(out, DW_LNE_end_sequence, 0);
}

void genelf__debug_line(const struct genelf *elf, struct buf *out)
{
	/* Instruction size, operations in one, is_stmt; then the operands of each opcode. */
	static const u8 parameters[] = { 1, 1, 1, (u8)LINE_BASE, LINE_RANGE, OPCODE_BASE };
	static const u8 operands[OPCODE_BASE - 1] = { 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1 };
	struct line_writer writer = { .elf = elf };
	size_t unit = begin_length(out), header;

	for (size_t i = 0; i < elf->nr_functions; i++)
		add_sequence(&writer, &elf->functions[i]);
	genelf__u16(elf, out, DWARF_VERSION);
	header = begin_length(out);
	buf__add(out, parameters, sizeof(parameters));
	buf__add(out, operands, sizeof(operands));
	buf__putc(out, 0); /* no directories */
	buf__add(out, writer.file_table.data, writer.file_table.len);
	buf__putc(out, 0);
	end_length(elf, out, header);
	buf__add(out, writer.program.data, writer.program.len);
	end_length(elf, out, unit);

	buf__exit(&writer.program);
	buf__exit(&writer.file_table);
	strpool__exit(&writer.files);
	vec__exit(&writer.order);
}

/* The start and the size of all the code. */
static void add_code_range(const struct genelf *elf, struct buf *out)
{
	const struct genelf_function *last = &elf->functions[elf->nr_functions - 1];

	genelf__word(elf, out, elf->functions->offset);
	genelf__word(elf, out, last->offset + last->size - elf->functions->offset);
}

void genelf__debug_abbrev(const struct genelf *elf, struct buf *out)
{
	/* clang-format off */
	const u8 table[] = {
		1, DW_TAG_compile_unit, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string,
		DW_AT_stmt_list, DW_FORM_sec_offset,
		DW_AT_low_pc, DW_FORM_addr,
		DW_AT_high_pc, elf->is_64bit ? DW_FORM_data8 : DW_FORM_data4,
		0, 0, 0,
	};
	/* clang-format on */

	buf__add(out, table, sizeof(table));
}

void genelf__debug_info(const struct genelf *elf, struct buf *out)
{
	size_t unit = begin_length(out);

	genelf__u16(elf, out, DWARF_VERSION);
	buf__u32(out, 0); /* the abbreviations */
	buf__putc(out, word_size(elf));
	buf__uleb(out, 1);
	genelf__string(out, "jit");
	buf__u32(out, 0); /* the lines */
	add_code_range(elf, out);
	end_length(elf, out, unit);
}

void genelf__debug_aranges(const struct genelf *elf, struct buf *out)
{
	size_t unit = begin_length(out);

	genelf__u16(elf, out, 2);
	buf__u32(out, 0); /* the unit */
	buf__putc(out, word_size(elf));
	buf__fill(out, 0, 5); /* no segments, and padding */
	add_code_range(elf, out);
	buf__fill(out, 0, 2 * word_size(elf));
	end_length(elf, out, unit);
}
