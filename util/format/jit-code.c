// SPDX-License-Identifier: GPL-2.0-only
#include "format/jit-code.h"

#include "format/jitdump-inlines.h"

/* The words of a range. Each of its frames then has a function and a line. */
enum {
	RANGE_END,
	RANGE_DEPTH,
	RANGE_FUNCTION,
	RANGE_LINE
};

static size_t range__words(const u32 *range)
{
	return RANGE_FUNCTION + 2 * (size_t)range[RANGE_DEPTH];
}

static void jit_table__exit(struct jit_table *table)
{
	vec__exit(&table->functions);
	vec__exit(&table->ranges);
	u64map__exit(&table->by_pointers);
}

void jit_code__exit(struct jit_code *code)
{
	jit_table__exit(&code->table);
	jit_table__exit(&code->generated);
}

u32 jit_table__function(struct jit_table *table, const char *name, const char *file)
{
	u32 *slot = u64map__slot(&table->by_pointers, hash_pair((uintptr_t)name, (uintptr_t)file));

	if (*slot == NO_ID) {
		*slot = table->functions.nr;
		vec__push(&table->functions, (struct jit_frame){ name, file ?: "", 0 });
	}
	return *slot;
}

void jit_table__add_range(struct jit_table *table, u32 end, const struct jit_frame *frames,
			  size_t depth)
{
	u32_vec *ranges = &table->ranges;
	size_t start = ranges->nr, words;

	if (!depth || end <= (start ? ranges->items[table->last + RANGE_END] : 0))
		return;
	vec__push(ranges, end);
	vec__push(ranges, depth);
	for (size_t i = 0; i < depth; i++) {
		vec__push(ranges, jit_table__function(table, frames[i].function, frames[i].file));
		vec__push(ranges, frames[i].line);
	}
	words = ranges->nr - start;
	if (start - table->last == words &&
	    !memcmp(&ranges->items[table->last + RANGE_DEPTH], &ranges->items[start + RANGE_DEPTH],
		    (words - RANGE_DEPTH) * sizeof(u32))) {
		ranges->items[table->last + RANGE_END] = end;
		ranges->nr = start;
	} else {
		table->last = start;
	}
}

static u64 hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static u64 jit_table__hash(const struct jit_table *table)
{
	u64 hash = table->ranges.nr ?
			   hash_bytes(table->ranges.items, table->ranges.nr * sizeof(u32)) :
			   0;

	vec__for_each(function, &table->functions)
		hash = hash_pair(
			hash, hash_pair(hash_text(function->function), hash_text(function->file)));
	return hash;
}

u64 jit_code__hash(const struct jit_code *code)
{
	u64 hash = hash_pair(hash_text(code->name), code->size);

	if (code->bytes.size)
		hash = hash_pair(hash, hash_bytes(code->bytes.data, code->bytes.size));
	return hash_pair(
		hash, hash_pair(jit_table__hash(&code->table), jit_table__hash(&code->generated)));
}

static void jit_table__encode(const struct jit_table *table, u64 magic, struct buf *out)
{
	size_t start = out->len;

	buf__u32(out, table->functions.nr);
	vec__for_each(function, &table->functions) {
		buf__add(out, function->function, strlen(function->function) + 1);
		buf__add(out, function->file, strlen(function->file) + 1);
	}
	buf__add(out, table->ranges.items, table->ranges.nr * sizeof(u32));
	buf__u32(out, out->len - start);
	buf__u64(out, magic);
}

/* Readers that know nothing of inlining get the innermost line. */
static void jit_table__list_lines(const struct jit_table *table, jit_line_vec *lines)
{
	const u32 *words = table->ranges.items;
	u32 offset = 0;

	for (size_t at = 0; at < table->ranges.nr; at += range__words(words + at)) {
		struct jit_line line = {
			.offset = offset,
			.line = words[at + RANGE_LINE],
			.file = table->functions.items[words[at + RANGE_FUNCTION]].file
		};

		if (!lines->nr || vec__last(lines)->line != line.line ||
		    vec__last(lines)->file != line.file)
			vec__push(lines, line);
		offset = words[at + RANGE_END];
	}
}

void jit_code__encode(const struct jit_code *code, const struct jit_load *load, u64 index,
		      struct buf *out)
{
	jit_line_vec lines = { 0 };
	struct buf tables = { 0 };

	jit_table__list_lines(&code->table, &lines);
	if (code->generated.functions.nr)
		jit_table__encode(&code->generated, JITDUMP_GENERATED_MAGIC, &tables);
	if (code->table.functions.nr > 1 || tables.len)
		jit_table__encode(&code->table, JITDUMP_INLINES_MAGIC, &tables);
	jitdump__encode_lines(load, &lines, buf__span(&tables), out);
	jitdump__encode_load(load, index, code->name, code->bytes, out);
	buf__exit(&tables);
	vec__exit(&lines);
}
