// SPDX-License-Identifier: GPL-2.0-only
#include "object/go/go-lines.h"

/* The words of a module's description among which the start of the functions' data is. */
#define FIRST_CANDIDATE 36
#define NR_CANDIDATES	16
/* So many functions must agree with a candidate, out of those that are looked at. */
#define NR_WITNESSES  16
#define MAX_LOOKED_AT 4096

#define MAX_CALLS 1024

struct inlined_call {
	const char *callee;
	u64 at; /* an instruction that has the line of the call */
};

static bool go_table__inlined_call(const struct go_table *table, const struct go_function *function,
				   u32 index, struct inlined_call *call)
{
	/* Before the name and the instruction, the older form has a parent, a file and a line. */
	u64 size = table->layout >= GO_1_20 ? 16 : 20, skip = table->layout >= GO_1_20 ? 4 : 12;
	u64 tree = table->function_data + function->inline_tree;
	struct cursor cur = go_image__read(&table->image, tree + index * size + skip, sizeof(u64));

	call->callee = go_table__name(table, cursor__u32(&cur));
	call->at = function->start + cursor__u32(&cur);
	return !cur.overrun && call->callee && call->at < function->end;
}

/* The first call in a tree is made by the function itself. */
static bool go_table__trees_make_sense(const struct go_table *table)
{
	size_t nr_witnesses = 0;
	bool any_place = false;

	for (u64 i = 0; i < MAX_LOOKED_AT && nr_witnesses < NR_WITNESSES; i++) {
		struct go_function function;
		struct inlined_call call;

		if (!go_table__function_at(table, i, &function) || !function.inline_indexes)
			continue;
		if (!go_table__inlined_call(table, &function, 0, &call) ||
		    go_table__value(table, &function, function.inline_indexes, call.at) >= 0)
			return false;
		any_place |= call.at != function.start;
		nr_witnesses++;
	}
	return any_place;
}

/* Versions that share a layout of the table keep this in different words of the description. */
static void go_table__find_function_data(struct go_table *table)
{
	size_t word_size = go_image__word_size(&table->image);
	struct cursor cur =
		go_image__read(&table->image, table->module + FIRST_CANDIDATE * word_size,
			       NR_CANDIDATES * word_size);

	table->function_data_tried = true;
	while (table->layout != GO_1_16 && cursor__left(&cur)) {
		table->function_data = go_image__take_word(&table->image, &cur);
		if (table->function_data && go_table__trees_make_sense(table))
			return;
	}
	table->function_data = 0;
}

static s32 go_table__inline_index(const struct go_table *table, const struct go_function *function,
				  u64 addr)
{
	if (table->layout != GO_1_16 && !table->function_data)
		return -1;
	return go_table__value(table, function, function->inline_indexes, addr);
}

static struct source_line go_table__line(const struct go_table *table,
					 const struct go_function *function, u64 addr,
					 const char *name)
{
	return (struct source_line){
		.function = name,
		.file = go_table__file(table, function, addr),
		.line = max(go_table__value(table, function, function->lines, addr), 0),
	};
}

size_t go_table__find_lines(struct go_table *table, u64 addr, struct source_line *lines, size_t max)
{
	struct go_function function;
	size_t nr = 0;

	if (!max || !go_table__find(table, addr, &function) ||
	    go_table__value(table, &function, function.lines, addr) < 0)
		return 0;
	if (!table->function_data_tried)
		go_table__find_function_data(table);
	/* In the tree, a call comes after the one that it is inlined in. */
	for (s32 i = 0, inner = INT32_MAX; i < MAX_CALLS; i++) {
		s32 index = go_table__inline_index(table, &function, addr);
		struct inlined_call call;

		if (index < 0 || index >= inner ||
		    !go_table__inlined_call(table, &function, index, &call))
			break;
		if (nr + 1 < max)
			lines[nr++] = go_table__line(table, &function, addr, call.callee);
		addr = call.at;
		inner = index;
	}
	lines[nr++] = go_table__line(table, &function, addr, function.name);
	return nr;
}
