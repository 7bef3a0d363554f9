// SPDX-License-Identifier: GPL-2.0-only
#include "object/go/go-table.h"

/* The names follow the table's header, which is shorter than this. */
#define MAX_HEADER_SIZE 256
/* Those of generic functions spell out their types. */
#define MAX_NAME_SIZE	(64 << 10)
#define MAX_RECORD_SIZE 256
/* Of a value and a distance in a list, and of a whole list. */
#define MAX_STEP_SIZE 10
#define MAX_LIST_SIZE (4 << 20)
/* Between the last slice of a module's description and the start of its text. */
#define WORDS_BEFORE_TEXT 3
#define MODULE_WORDS	  23

/* Which of a function's lists, and which of its data, describe inlining. */
#define LIST_OF_INLINE_INDEXES 2
#define DATA_OF_INLINE_TREE    3

static enum go_layout go_table__read_header(struct go_table *table, u64 addr)
{
	struct cursor cur = go_image__read(&table->image, addr, sizeof(u64));
	u32 magic = cursor__u32(&cur);
	u16 padding = cursor__u16(&cur);

	table->pc_unit = cursor__u8(&cur);
	if (padding || !table->pc_unit || cursor__u8(&cur) != go_image__word_size(&table->image))
		return GO_NONE;
	switch (magic) {
	case 0xfffffffa:
		return GO_1_16;
	case 0xfffffff0:
		return GO_1_18;
	case 0xfffffff1:
		return GO_1_20;
	default:
		return GO_NONE;
	}
}

/* A module's description starts with the address of the header, and a slice for each part. */
static bool go_table__read_module(struct go_table *table, struct cursor cur)
{
	struct go_slice *const slices[] = { &table->names,	&table->unit_files,
					    &table->file_names, &table->pc_values,
					    &table->records,	&table->index };
	const struct go_image *image = &table->image;
	u64 header = go_image__take_word(image, &cur);

	for (size_t i = 0; i < ARRAY_SIZE(slices); i++) {
		slices[i]->addr = go_image__take_word(image, &cur);
		slices[i]->nr = go_image__take_word(image, &cur);
		if (table->names.addr - header - 1 >= MAX_HEADER_SIZE || !slices[i]->nr ||
		    slices[i]->nr != go_image__take_word(image, &cur))
			return false;
	}
	cursor__take_array(&cur, WORDS_BEFORE_TEXT, go_image__word_size(image));
	table->text = go_image__take_word(image, &cur);
	if (!cur.overrun)
		table->layout = go_table__read_header(table, header);
	return table->layout != GO_NONE;
}

/* It is among the variables, and those are in the last of the segments. */
static bool go_table__find_module(struct go_table *table)
{
	const struct elf_file *elf = table->image.elf;
	size_t word_size = go_image__word_size(&table->image);
	u64 room = elf->bytes.size;

	for (size_t i = elf->segments.nr; i--;) {
		const struct elf_segment *segment = &elf->segments.items[i];
		struct cursor cur;

		if (!elf_segment__is_writable(segment))
			continue;
		table->module = segment->addr + -segment->addr % word_size;
		cur = go_image__read(&table->image, table->module, room);
		room -= cursor__left(&cur);
		for (; cursor__left(&cur) >= MODULE_WORDS * word_size; table->module += word_size) {
			if (go_table__read_module(table, cur))
				return true;
			cursor__take(&cur, word_size);
		}
	}
	return false;
}

/* This spares other programs the search. */
static bool may_be_go(const struct elf_file *elf)
{
	return !elf_file__section(elf, ".text") || elf_file__section(elf, ".go.buildinfo") ||
	       elf_file__section(elf, ".gopclntab") || elf_file__section(elf, ".note.go.buildid");
}

bool go_table__init(struct go_table *table, const struct elf_file *elf)
{
	*table = (struct go_table){ .image.elf = elf };
	if (may_be_go(elf) && (go_table__find_module(table) ||
			       (go_image__relocate(&table->image) && go_table__find_module(table))))
		return true;
	go_table__exit(table);
	return false;
}

void go_table__exit(struct go_table *table)
{
	go_image__exit(&table->image);
	*table = (struct go_table){ 0 };
}

/* Returns a cursor on at most @size of a slice's bytes, from @offset. */
static struct cursor go_table__read(const struct go_table *table, struct go_slice bytes, u64 offset,
				    u64 size)
{
	if (offset >= bytes.nr)
		return cursor__make(NULL, 0, false);
	return go_image__read(&table->image, bytes.addr + offset, min(size, bytes.nr - offset));
}

static const char *go_table__string(const struct go_table *table, struct go_slice strings,
				    u32 offset)
{
	struct cursor cur = go_table__read(table, strings, offset - !!offset, MAX_NAME_SIZE);
	const char *string;

	if (offset && cursor__u8(&cur))
		return NULL;
	string = cursor__str(&cur);
	return *string ? string : NULL;
}

const char *go_table__name(const struct go_table *table, u32 offset)
{
	return go_table__string(table, table->names, offset);
}

static size_t go_table__field_size(const struct go_table *table)
{
	return table->layout == GO_1_16 ? go_image__word_size(&table->image) : sizeof(u32);
}

/* Reads what is a word in the oldest layout, and 32 bits since. */
static u64 go_table__take_field(const struct go_table *table, struct cursor *cur)
{
	return go_table__field_size(table) == sizeof(u64) ? cursor__u64(cur) : cursor__u32(cur);
}

static u64 go_table__take_address(const struct go_table *table, struct cursor *cur)
{
	return go_table__take_field(table, cur) + (table->layout == GO_1_16 ? 0 : table->text);
}

/* An entry of the index has a function's start and where its record is. One more ends the last. */
static struct cursor go_table__entry(const struct go_table *table, u64 index)
{
	size_t size = 2 * go_table__field_size(table);

	return go_image__read(&table->image, table->index.addr + index * size, 2 * size);
}

/* A record ends with the offsets of further lists, and then with where its data are. */
static void go_table__read_inlining(const struct go_table *table, struct cursor *cur, u64 addr,
				    u32 nr_lists, u8 nr_data, struct go_function *function)
{
	size_t field_size = go_table__field_size(table);
	struct cursor lists = cursor__sub(cur, (u64)nr_lists * sizeof(u32));

	if (nr_data <= DATA_OF_INLINE_TREE)
		return;
	cursor__take(cur, (addr + (u64)nr_lists * sizeof(u32)) % field_size);
	cursor__take_array(cur, DATA_OF_INLINE_TREE, field_size);
	function->inline_tree = go_table__take_field(table, cur);
	cursor__take_array(&lists, LIST_OF_INLINE_INDEXES, sizeof(u32));
	if (!cur->overrun && function->inline_tree != (table->layout == GO_1_16 ? 0 : UINT32_MAX))
		function->inline_indexes = cursor__u32(&lists);
}

static bool go_table__read_record(const struct go_table *table, u64 offset,
				  struct go_function *function)
{
	struct cursor cur = go_table__read(table, table->records, offset, MAX_RECORD_SIZE);
	const u8 *first = cur.pos;
	u32 nr_lists;
	u8 nr_data;

	if (go_table__take_address(table, &cur) != function->start)
		return false;
	function->name = go_table__name(table, cursor__u32(&cur));
	cursor__take_array(&cur, 2, sizeof(u32)); /* about its arguments and deferred calls */
	function->frame_sizes = cursor__u32(&cur);
	function->files = cursor__u32(&cur);
	function->lines = cursor__u32(&cur);
	nr_lists = cursor__u32(&cur);
	function->unit = cursor__u32(&cur);
	if (table->layout >= GO_1_20)
		cursor__u32(&cur); /* its first line */
	cursor__u8(&cur); /* a number for special functions, which each version assigns anew */
	function->flags = cursor__u8(&cur);
	cursor__u8(&cur);
	nr_data = cursor__u8(&cur);
	if (cur.overrun || !function->name)
		return false;
	go_table__read_inlining(table, &cur, table->records.addr + offset + (cur.pos - first),
				nr_lists, nr_data, function);
	return true;
}

bool go_table__function_at(const struct go_table *table, u64 index, struct go_function *function)
{
	struct cursor cur;
	u64 record;

	if (index + 1 >= table->index.nr)
		return false;
	cur = go_table__entry(table, index);
	*function = (struct go_function){ .start = go_table__take_address(table, &cur) };
	record = go_table__take_field(table, &cur);
	function->end = go_table__take_address(table, &cur);
	return !cur.overrun && function->start < function->end &&
	       go_table__read_record(table, record, function);
}

bool go_table__find(const struct go_table *table, u64 addr, struct go_function *function)
{
	u64 low = 0, high = table->index.nr;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;
		struct cursor cur = go_table__entry(table, middle);

		if (go_table__take_address(table, &cur) <= addr)
			low = middle;
		else
			high = middle;
	}
	return go_table__function_at(table, low, function) && function->start <= addr &&
	       addr < function->end;
}

/* A list has pairs: how the value changes, with its sign in the lowest bit, and for how long. */
s32 go_table__value(const struct go_table *table, const struct go_function *function, u32 list,
		    u64 addr)
{
	u64 nr_steps = min(addr - function->start + 1, MAX_LIST_SIZE / MAX_STEP_SIZE);
	struct cursor cur = go_table__read(table, table->pc_values, list, nr_steps * MAX_STEP_SIZE);
	u32 value = UINT32_MAX;

	for (u64 pc = function->start; list;) {
		u32 change = cursor__uleb(&cur);

		if (!change && pc != function->start)
			break;
		value += -(change & 1) ^ change >> 1;
		pc += cursor__uleb(&cur) * table->pc_unit;
		if (cur.overrun)
			break;
		if (addr < pc)
			return (s32)value;
	}
	return -1;
}

const char *go_table__file(const struct go_table *table, const struct go_function *function,
			   u64 addr)
{
	s32 number = go_table__value(table, function, function->files, addr);
	u64 index = (u64)function->unit + number;
	struct cursor cur;
	u32 offset;

	if (number < 0 || index >= table->unit_files.nr)
		return NULL;
	cur = go_image__read(&table->image, table->unit_files.addr + index * sizeof(u32),
			     sizeof(u32));
	offset = cursor__u32(&cur);
	return cur.overrun ? NULL : go_table__string(table, table->file_names, offset);
}
