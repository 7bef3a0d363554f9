// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds vm_exec_core(), which a stripped Ruby does not name. It has a label for each of about 200
 * instructions, and a table of their addresses; no other function has so long a one.
 */
#include "runtime/ruby/interpreter.h"

#define MIN_LABELS 160
/* The compiler may have moved the other labels to the function's cold part. */
#define MIN_LABELS_IN_LOOP (MIN_LABELS * 3 / 4)
#define MAX_LOOP_SIZE	   (128 << 10)
#define MAX_TABLES_TRIED   64

static int compare_addresses(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

/* Returns whether @table, which it sorts, is of different places in one function; that is @loop. */
static bool image__try_table(const struct image *image, u64 table[MIN_LABELS], range_set *loop)
{
	size_t nr_inside = 0;

	qsort(table, MIN_LABELS, sizeof(*table), compare_addresses);
	image__add_function(image, table[MIN_LABELS / 2], loop);
	for (size_t i = 1; i < MIN_LABELS; i++)
		nr_inside += table[i] != table[i - 1] && range_set__has(loop, table[i]);
	if (nr_inside < MIN_LABELS_IN_LOOP)
		vec__exit(loop);
	return nr_inside >= MIN_LABELS_IN_LOOP;
}

/* Looks for the table in @words, which has an address at @offset in every @stride bytes. */
static bool image__search_table(const struct image *image, struct span words, size_t offset,
				size_t stride, range_set *loop)
{
	const struct elf_section *text = elf_file__section(&image->elf, ".text");
	size_t nr = 0, nr_near = 0, nr_tried = 0;
	u64 table[MIN_LABELS];

	for (size_t at = 0; text && at + stride <= words.size; at += stride) {
		u64 address = load_u64(words.data + at + offset, false);

		if (address - text->addr >= text->size) {
			nr = nr_near = 0;
			continue;
		}
		nr_near += nr && address - table[nr - 1] + MAX_LOOP_SIZE < 2 * MAX_LOOP_SIZE;
		table[nr++] = address;
		if (nr < MIN_LABELS)
			continue;
		if (nr_near >= MIN_LABELS_IN_LOOP && nr_tried++ < MAX_TABLES_TRIED &&
		    image__try_table(image, table, loop))
			return true;
		nr = nr_near = 0;
	}
	return false;
}

void ruby__find_loop(const struct image *image, range_set *loop)
{
	u64 address = image__symbol(image, "vm_exec_core");

	if (address) {
		image__add_function(image, address, loop);
		return;
	}
	/* Depending on the linker, the addresses are in their place, or only in the relocations. */
	if (!image__search_table(image, image__section(image, ".data.rel.ro"), 0, sizeof(u64),
				 loop) &&
	    !image__search_table(image, image__section(image, ".rela.dyn"),
				 offsetof(Elf64_Rela, r_addend), sizeof(Elf64_Rela), loop))
		image__search_table(image, image__section(image, ".rodata"), 0, sizeof(u64), loop);
}
