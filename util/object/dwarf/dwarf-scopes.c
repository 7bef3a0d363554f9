// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwarf-scopes.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "base/sort.h"
#include "object/dwarf/dwarf-image.h"
#include "object/dwarf/dwarf-lines.h"
#include "object/elf/elf-contents.h"

#define MAX_NESTING 512
/* How many ranges to look behind the nearest, for a larger one around it. */
#define MAX_OVERLAP 4
/* A guess at what libdw keeps for a unit, which is mostly its abbreviations. */
#define LIBDW_UNIT_WEIGHT (16 << 10)

/* The largest comes first, so that the others are inflated beside it. */
static const char *const section_names[] = {
	".debug_info",	      ".debug_line", ".debug_str",    ".debug_abbrev",	 ".debug_line_str",
	".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges",
};

struct owned_range {
	u64 start, end;
	u64 owner; /* the offset of a unit's first entry, or the index of a scope */
};

typedef VEC(struct owned_range) range_vec;

/* A function, or a call that was inlined. */
struct scope {
	Dwarf_Die die;
	u32 parent; /* NO_ID for a function */
	bool described, expanded;
	const char *name, *call_file;
	u32 call_line;
	size_t first_call, end_call; /* a function's part of unit->calls */
};

struct unit {
	Dwarf_Die die; /* its first entry; that of the skeleton, if it is split */
	struct line_table lines;
	VEC(struct scope) scopes;
	range_vec functions; /* by address */
	range_vec calls;     /* each after those around it */
};

struct dwarf_scopes {
	struct dwarf_image image, dwz;
	struct line_sections line_sections;
	range_vec listed;   /* the ranges of units that .debug_aranges gives */
	range_vec unlisted; /* those of the others */
	bool unlisted_read, lines_by_libdw;
	struct u64map unit_by_offset;
	VEC(struct unit) units;
	struct arena arena;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct owned_range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->owner, b->owner);
}

/* Where the linker merged the copies of a function, it kept the first unit's. */
static int compare_unit_ranges(const void *left, const void *right)
{
	const struct owned_range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(b->owner, a->owner);
}

static const struct owned_range *ranges__find(const range_vec *ranges, u64 addr)
{
	size_t nr = vec__count_at_most(ranges, start, addr);

	for (int tries = MAX_OVERLAP; tries && nr; tries--) {
		if (addr < ranges->items[--nr].end)
			return &ranges->items[nr];
	}
	return NULL;
}

/* The linker leaves discarded code at address 0. */
static void ranges__add(range_vec *ranges, u64 start, u64 end, u64 owner)
{
	if (start && start < end)
		vec__push(ranges,
			  (struct owned_range){ .start = start, .end = end, .owner = owner });
}

static bool ranges__add_die(range_vec *ranges, Dwarf_Die *die, u64 owner)
{
	Dwarf_Addr base, start, end;
	size_t before = ranges->nr;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		ranges__add(ranges, start, end, owner);
	return ranges->nr > before;
}

static struct span section_data(const struct elf_file *elf, const char *name)
{
	return elf_file__data(elf, elf_file__section(elf, name));
}

static bool open_image(struct dwarf_image *image, const struct elf_file *elf)
{
	struct elf_target target = { .machine = elf->machine,
				     .is_64bit = elf->is_64bit,
				     .swap = elf->swap };
	struct dwarf_section sections[ARRAY_SIZE(section_names)];

	elf_file__inflate(elf, section_names, ARRAY_SIZE(section_names));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i] = (struct dwarf_section){ .name = section_names[i],
						      .data = section_data(elf, section_names[i]) };
	/* libdw refuses a file of strings alone, which dwz makes when no entries are shared. */
	if (!sections[0].data.size)
		sections[0].data = (struct span){ (const u8 *)"", 1 };
	return dwarf_image__open(image, &target, sections, ARRAY_SIZE(sections)) && image->dwarf;
}

/* If .debug_aranges is damaged, libdw gives nothing, and every unit counts as unlisted. */
static void read_listed_ranges(struct dwarf_scopes *self)
{
	Dwarf_Aranges *table;
	size_t nr;

	if (dwarf_getaranges(self->image.dwarf, &table, &nr))
		return;
	for (size_t i = 0; i < nr; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off unit;

		if (!dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &size, &unit))
			ranges__add(&self->listed, start, start + size, unit);
	}
	vec__sort(&self->listed, compare_unit_ranges);
}

/* Finds the first entry of the unit at @offset. Returns where the next unit is, or 0. */
static u64 unit_die(struct dwarf_scopes *self, u64 offset, Dwarf_Die *die)
{
	size_t header_size;
	Dwarf_Off next;

	if (dwarf_next_unit(self->image.dwarf, offset, &next, &header_size, NULL, NULL, NULL, NULL,
			    NULL, NULL) ||
	    !dwarf_offdie(self->image.dwarf, offset + header_size, die))
		return 0;
	return next > offset ? next : 0;
}

/* clang writes no .debug_aranges, and a program may mix its units with gcc's. */
static void read_unlisted_ranges(struct dwarf_scopes *self)
{
	struct u64map listed = { 0 };
	Dwarf_Die die;

	vec__for_each(range, &self->listed)
		*u64map__slot(&listed, range->owner) = 0;
	for (u64 offset = 0, next; (next = unit_die(self, offset, &die)); offset = next) {
		if (u64map__get(&listed, dwarf_dieoffset(&die)) == NO_ID)
			ranges__add_die(&self->unlisted, &die, dwarf_dieoffset(&die));
	}
	u64map__exit(&listed);
	vec__sort(&self->unlisted, compare_unit_ranges);
	self->unlisted_read = true;
}

struct dwarf_scopes *dwarf_scopes__new(const struct elf_file *elf, const struct elf_file *dwz,
				       bool lines_by_libdw)
{
	struct dwarf_scopes *self = xcalloc(1, sizeof(*self));

	if (!open_image(&self->image, elf)) {
		dwarf_scopes__delete(self);
		return NULL;
	}
	if (dwz->bytes.size && open_image(&self->dwz, dwz))
		dwarf_setalt(self->image.dwarf, self->dwz.dwarf);
	self->line_sections =
		(struct line_sections){ .lines = section_data(elf, ".debug_line"),
					.strings = section_data(elf, ".debug_str"),
					.line_strings = section_data(elf, ".debug_line_str"),
					.swap = elf->swap };
	self->lines_by_libdw = lines_by_libdw;
	read_listed_ranges(self);
	return self;
}

void dwarf_scopes__delete(struct dwarf_scopes *self)
{
	if (!self)
		return;
	vec__for_each(unit, &self->units) {
		line_table__exit(&unit->lines);
		vec__exit(&unit->scopes);
		vec__exit(&unit->functions);
		vec__exit(&unit->calls);
	}
	vec__exit(&self->units);
	vec__exit(&self->listed);
	vec__exit(&self->unlisted);
	u64map__exit(&self->unit_by_offset);
	arena__exit(&self->arena);
	dwarf_image__close(&self->image);
	dwarf_image__close(&self->dwz);
	free(self);
}

size_t dwarf_scopes__weight(const struct dwarf_scopes *self)
{
	size_t weight;

	if (!self)
		return 0;
	weight = self->arena.size + vec__weight(&self->listed) + vec__weight(&self->unlisted);
	vec__for_each(unit, &self->units)
		weight += LIBDW_UNIT_WEIGHT + vec__weight(&unit->lines.rows) +
			  vec__weight(&unit->scopes) + vec__weight(&unit->functions) +
			  vec__weight(&unit->calls);
	return weight;
}

/* Not string_of(), which would look in a unit's .dwo file too. */
static const char *own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u64 number_of(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

static bool add_scope(struct unit *unit, Dwarf_Die *die, u32 parent)
{
	if (!ranges__add_die(parent == NO_ID ? &unit->functions : &unit->calls, die,
			     unit->scopes.nr))
		return false;
	vec__push(&unit->scopes, (struct scope){ .die = *die, .parent = parent });
	return true;
}

/*
 * The next child of @parent after @die, which starts zeroed. *@reached is the furthest entry that
 * the walk has seen; in damaged data, children that lead back before it would be walked again.
 */
static bool next_child(Dwarf_Die *parent, Dwarf_Die *die, const char **reached)
{
	if (die->addr ? dwarf_siblingof(die, die) : dwarf_child(parent, die))
		return false;
	if (*reached && (const char *)die->addr <= *reached)
		return false;
	*reached = die->addr;
	return true;
}

static void collect_functions(struct unit *unit, Dwarf_Die *parent, const char **reached, int depth)
{
	for (Dwarf_Die die = { 0 }; depth < MAX_NESTING && next_child(parent, &die, reached);) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))
				add_scope(unit, &die, NO_ID);
			else if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			/* fall through */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			collect_functions(unit, &die, reached, depth + 1);
		}
	}
}

static void collect_calls(struct unit *unit, Dwarf_Die *parent, u32 scope, const char **reached,
			  int depth)
{
	for (Dwarf_Die die = { 0 }; depth < MAX_NESTING && next_child(parent, &die, reached);) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			/* A call with no code of its own can still hold one that has some. */
			if (!add_scope(unit, &die, scope))
				vec__push(&unit->scopes,
					  (struct scope){ .die = die, .parent = scope });
			collect_calls(unit, &die, unit->scopes.nr - 1, reached, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			collect_calls(unit, &die, scope, reached, depth + 1);
		}
	}
}

/* libdw opens a .dwo file itself, so make sure first that it will find a regular one. */
static void follow_skeleton(Dwarf_Die *die, const char *dir)
{
	const char *name = own_string(die, DW_AT_dwo_name) ?: own_string(die, DW_AT_GNU_dwo_name);
	__autofree char *path = NULL;
	Dwarf_Die split = { 0 };
	struct stat st;

	if (!name)
		return;
	path = name[0] == '/' || !dir ? xstrdup(name) : xasprintf("%s/%s", dir, name);
	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    !dwarf_cu_info(die->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr)
		*die = split;
}

static void read_unit(struct dwarf_scopes *self, struct unit *unit, u64 offset)
{
	const char *dir, *reached = NULL;
	Dwarf_Die die;

	if (!dwarf_offdie(self->image.dwarf, offset, &die))
		return;
	dir = own_string(&die, DW_AT_comp_dir);
	unit->die = die;
	if (!self->lines_by_libdw)
		line_table__init(&unit->lines, &self->line_sections,
				 number_of(&die, DW_AT_stmt_list, UINT64_MAX), dir);
	follow_skeleton(&die, dir);
	collect_functions(unit, &die, &reached, 0);
	vec__sort(&unit->functions, compare_ranges);
}

static struct unit *find_unit(struct dwarf_scopes *self, u64 addr)
{
	const struct owned_range *range = ranges__find(&self->listed, addr);
	u32 *index;

	if (!range && !self->unlisted_read)
		read_unlisted_ranges(self);
	if (!range)
		range = ranges__find(&self->unlisted, addr);
	if (!range)
		return NULL;
	index = u64map__slot(&self->unit_by_offset, range->owner);
	if (*index == NO_ID) {
		*index = self->units.nr;
		read_unit(self, vec__add(&self->units), range->owner);
	}
	return &self->units.items[*index];
}

static u32 innermost_scope(struct unit *unit, u64 addr)
{
	const struct owned_range *range = ranges__find(&unit->functions, addr);
	struct scope *function;

	if (!range)
		return NO_ID;
	function = &unit->scopes.items[range->owner];
	if (!function->expanded) {
		Dwarf_Die die = function->die;
		const char *reached = NULL;

		function->expanded = true;
		function->first_call = unit->calls.nr;
		collect_calls(unit, &die, range->owner, &reached, 0);
		function = &unit->scopes.items[range->owner];
		function->end_call = unit->calls.nr;
	}
	for (size_t i = function->end_call; i > function->first_call; i--) {
		const struct owned_range *call = &unit->calls.items[i - 1];

		if (addr - call->start < call->end - call->start)
			return call->owner;
	}
	return range->owner;
}

static const char *unit__file(struct dwarf_scopes *self, struct unit *unit, u64 number)
{
	Dwarf_Files *files;

	if (!self->lines_by_libdw)
		return line_table__file(&unit->lines, number, &self->arena);
	if (dwarf_getsrcfiles(&unit->die, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

static bool unit__find_line_by_libdw(struct unit *unit, u64 addr, struct source_line *found)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, addr);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return false;
	*found = (struct source_line){ .file = dwarf_linesrc(row, NULL, NULL), .line = line };
	return true;
}

/* Finds the file and line of the instruction itself. */
static bool unit__find_line(struct dwarf_scopes *self, struct unit *unit, u64 addr,
			    struct source_line *found)
{
	const struct line_row *row;

	if (self->lines_by_libdw)
		return unit__find_line_by_libdw(unit, addr, found);
	row = line_table__find(&unit->lines, addr);
	if (row)
		*found = (struct source_line){ .file = unit__file(self, unit, row->file),
					       .line = row->line };
	return row;
}

static void describe(struct dwarf_scopes *self, struct unit *unit, struct scope *scope)
{
	Dwarf_Die *die = &scope->die;

	scope->name = string_of(die, DW_AT_linkage_name);
	if (!scope->name)
		scope->name = string_of(die, DW_AT_MIPS_linkage_name);
	if (!scope->name)
		scope->name = string_of(die, DW_AT_name);
	scope->call_file = unit__file(self, unit, number_of(die, DW_AT_call_file, UINT64_MAX));
	scope->call_line = number_of(die, DW_AT_call_line, 0);
	scope->described = true;
}

size_t dwarf_scopes__find(struct dwarf_scopes *self, u64 addr, struct source_line *lines,
			  size_t max)
{
	struct unit *unit = find_unit(self, addr);
	struct source_line next = { 0 };
	size_t depth = 0, nr = 0;
	u32 innermost;
	bool has_line;

	if (!unit || !max)
		return 0;
	has_line = unit__find_line(self, unit, addr, &next);
	innermost = innermost_scope(unit, addr);
	for (u32 i = innermost; i != NO_ID; i = unit->scopes.items[i].parent)
		depth++;
	for (u32 i = innermost; i != NO_ID; i = unit->scopes.items[i].parent) {
		struct scope *scope = &unit->scopes.items[i];

		if (!scope->described)
			describe(self, unit, scope);
		if (depth-- <= max)
			lines[nr++] = (struct source_line){ .function = scope->name,
							    .file = next.file,
							    .line = next.line };
		next = (struct source_line){ .file = scope->call_file, .line = scope->call_line };
	}
	if (!nr && has_line)
		lines[nr++] = next;
	return nr;
}
