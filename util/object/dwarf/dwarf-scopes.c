// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwarf-scopes.h"

#include <dwarf.h>

#include "base/sort.h"
#include "base/str.h"
#include "object/dwarf/dwarf-image.h"
#include "object/dwarf/dwarf-lines.h"
#include "object/dwarf/twins.h"
#include "object/elf/elf-contents.h"

#define MAX_NESTING 2048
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
	struct line_row declared;    /* a function's file and line, once it is expanded */
	size_t first_call, end_call; /* a function's part of unit->calls */
};

struct unit {
	Dwarf_Die die; /* its first entry; that of the skeleton, if it is split */
	struct split_unit *split;
	const struct split_file *split_file;
	struct line_table lines;
	bool has_read_lines;
	VEC(struct scope) scopes;
	range_vec functions; /* by address */
	struct u64map twin_by_start;
	range_vec calls; /* each after those around it */
};

struct dwarf_scopes {
	const struct elf_file *elf;
	struct split_files *split_files;
	struct dwarf_image image, dwz;
	struct line_sections line_sections;
	range_vec listed;   /* the ranges of units that .debug_aranges gives */
	range_vec unlisted; /* those of the others */
	bool unlisted_read, lines_by_libdw;
	struct u64map unit_by_offset;
	VEC(struct unit) units;
	struct arena arena;
};

/* Two orders by address, which differ in what ranges__find() gives among equals. */
static int last_owner_wins(const void *left, const void *right)
{
	const struct owned_range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->owner, b->owner);
}

static int first_owner_wins(const void *left, const void *right)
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

/* @split is the unit of @die if that is in a .dwo or .dwp file, and otherwise NULL. */
static bool ranges__add_die(range_vec *ranges, const struct split_unit *split, Dwarf_Die *die,
			    u64 owner)
{
	Dwarf_Addr base, start, end;
	size_t before = ranges->nr;
	ptrdiff_t at = 0;

	while ((at = split ? split_unit__ranges(split, die, at, &base, &start, &end) :
			     dwarf_ranges(die, at, &base, &start, &end)) > 0)
		ranges__add(ranges, start, end, owner);
	return ranges->nr > before;
}

void dwarf_scopes__inflate(const struct elf_file *elf, pthread_mutex_t *lock)
{
	elf_file__inflate(elf, section_names, ARRAY_SIZE(section_names), lock);
}

static bool open_image(struct dwarf_image *image, const struct elf_file *elf)
{
	struct elf_target target = { .machine = elf->machine,
				     .is_64bit = elf->is_64bit,
				     .swap = elf->swap };
	struct dwarf_section sections[ARRAY_SIZE(section_names)];

	dwarf_scopes__inflate(elf, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i] = (struct dwarf_section){ .name = section_names[i],
						      .data = elf_file__named_data(
							      elf, section_names[i]) };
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
	/* Where the linker merged the copies of a function, it kept the first unit's. */
	vec__sort(&self->listed, first_owner_wins);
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
			ranges__add_die(&self->unlisted, NULL, &die, dwarf_dieoffset(&die));
	}
	u64map__exit(&listed);
	vec__sort(&self->unlisted, first_owner_wins);
	self->unlisted_read = true;
}

struct dwarf_scopes *dwarf_scopes__new(const struct elf_file *elf, const struct elf_file *dwz,
				       struct split_files *split_files, bool lines_by_libdw)
{
	struct dwarf_scopes *self = xcalloc(1, sizeof(*self));

	if (!open_image(&self->image, elf)) {
		dwarf_scopes__delete(self);
		return NULL;
	}
	if (dwz->bytes.size && open_image(&self->dwz, dwz))
		dwarf_setalt(self->image.dwarf, self->dwz.dwarf);
	self->line_sections =
		(struct line_sections){ .lines = elf_file__named_data(elf, ".debug_line"),
					.strings = elf_file__named_data(elf, ".debug_str"),
					.line_strings =
						elf_file__named_data(elf, ".debug_line_str"),
					.swap = elf->swap };
	self->elf = elf;
	self->split_files = split_files;
	self->lines_by_libdw = lines_by_libdw;
	read_listed_ranges(self);
	return self;
}

void dwarf_scopes__delete(struct dwarf_scopes *self)
{
	if (!self)
		return;
	vec__for_each(unit, &self->units) {
		split_unit__delete(unit->split);
		line_table__exit(&unit->lines);
		vec__exit(&unit->scopes);
		vec__exit(&unit->functions);
		vec__exit(&unit->calls);
		u64map__exit(&unit->twin_by_start);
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

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u64 integrated_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

static const char *name_of(Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_linkage_name);

	if (!name)
		name = string_of(die, DW_AT_MIPS_linkage_name);
	return name ?: string_of(die, DW_AT_name);
}

static bool add_scope(struct unit *unit, Dwarf_Die *die, u32 parent)
{
	if (!ranges__add_die(parent == NO_ID ? &unit->functions : &unit->calls, unit->split, die,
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

/* Puts the first entry of the unit's other half in @die, if it is split and that is found. */
static void follow_skeleton(struct dwarf_scopes *self, struct unit *unit, Dwarf_Die *die)
{
	struct skeleton skeleton;

	if (!skeleton__read(&skeleton, die, self->elf))
		return;
	unit->split = split_files__open_unit(self->split_files, &skeleton, &unit->split_file);
	if (unit->split)
		*die = unit->split->die;
}

static void read_unit(struct dwarf_scopes *self, struct unit *unit, u64 offset)
{
	const char *reached = NULL;
	Dwarf_Die die;
	bool is_gcc;

	if (!dwarf_offdie(self->image.dwarf, offset, &die))
		return;
	unit->die = die;
	follow_skeleton(self, unit, &die);
	collect_functions(unit, &die, &reached, 0);
	/*
	 * Where names do not tell twins apart, the first in the code is the one that a linker kept.
	 * gcc mostly describes functions in the opposite order.
	 */
	is_gcc = str__starts(die__own_string(&die, DW_AT_producer) ?: "", "GNU ");
	vec__sort(&unit->functions, is_gcc ? last_owner_wins : first_owner_wins);
}

static void unit__read_lines(struct dwarf_scopes *self, struct unit *unit)
{
	if (!unit->has_read_lines && !self->lines_by_libdw && unit->die.addr)
		line_table__init(&unit->lines, &self->line_sections,
				 die__number(&unit->die, DW_AT_stmt_list, UINT64_MAX),
				 die__own_string(&unit->die, DW_AT_comp_dir));
	unit->has_read_lines = true;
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

/* Returns how many functions have just @range, which is the last of them. gold keeps them all. */
static size_t unit__count_twins(const struct unit *unit, const struct owned_range *range)
{
	size_t nr = 1;

	while (nr < MAX_TWINS && nr <= (size_t)(range - unit->functions.items) &&
	       (range - nr)->start == range->start && (range - nr)->end == range->end)
		nr++;
	return nr;
}

static const char *unit__function_name(struct unit *unit, const struct owned_range *range)
{
	return name_of(&unit->scopes.items[range->owner].die);
}

/* Returns the scope of the function at @addr that is most likely to be @symbol, or NO_ID. */
static u32 unit__find_function(struct unit *unit, u64 addr, const char *symbol)
{
	const struct owned_range *range = ranges__find(&unit->functions, addr);
	size_t nr = range && symbol ? unit__count_twins(unit, range) : 1;
	int best = -1;
	u32 *chosen;

	if (nr == 1)
		return range ? range->owner : NO_ID;
	chosen = u64map__slot(&unit->twin_by_start, range->start);
	if (*chosen != NO_ID)
		return *chosen;
	for (size_t i = 0; i < nr; i++) {
		int likeness = twins__likeness(symbol, unit__function_name(unit, range - i) ?: "");

		if (likeness > best) {
			best = likeness;
			*chosen = (range - i)->owner;
		}
	}
	return *chosen;
}

/* @outer is the scope of the function at @addr. */
static u32 innermost_scope(struct unit *unit, u32 outer, u64 addr)
{
	struct scope *function = &unit->scopes.items[outer];

	if (!function->expanded) {
		Dwarf_Die die = function->die;
		const char *reached = NULL;

		function->expanded = true;
		function->first_call = unit->calls.nr;
		function->declared = (struct line_row){
			.file = integrated_number(&die, DW_AT_decl_file),
			.line = integrated_number(&die, DW_AT_decl_line),
		};
		collect_calls(unit, &die, outer, &reached, 0);
		function = &unit->scopes.items[outer];
		function->end_call = unit->calls.nr;
	}
	for (size_t i = function->end_call; i > function->first_call; i--) {
		const struct owned_range *call = &unit->calls.items[i - 1];

		if (addr - call->start < call->end - call->start)
			return call->owner;
	}
	return outer;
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
static bool unit__find_line(struct dwarf_scopes *self, struct unit *unit, u32 function, u64 addr,
			    struct source_line *found)
{
	const struct line_row nowhere = { .file = NO_ID }, *row;

	if (self->lines_by_libdw)
		return unit__find_line_by_libdw(unit, addr, found);
	row = line_table__find(&unit->lines, addr,
			       function == NO_ID ? &nowhere :
						   &unit->scopes.items[function].declared);
	if (row)
		*found = (struct source_line){ .file = unit__file(self, unit, row->file),
					       .line = row->line };
	return row;
}

static void describe(struct dwarf_scopes *self, struct unit *unit, struct scope *scope)
{
	Dwarf_Die *die = &scope->die;

	scope->name = name_of(die);
	scope->call_file = unit__file(self, unit, die__number(die, DW_AT_call_file, UINT64_MAX));
	scope->call_line = die__number(die, DW_AT_call_line, 0);
	scope->described = true;
}

size_t dwarf_scopes__find(struct dwarf_scopes *self, u64 addr, const char *symbol,
			  struct source_line *lines, size_t max)
{
	struct unit *unit = find_unit(self, addr);
	struct source_line next = { 0 };
	size_t nr = 0;
	u32 function, innermost;
	bool has_line;

	if (!unit || !max)
		return 0;
	unit__read_lines(self, unit);
	function = unit__find_function(unit, addr, symbol);
	innermost = function == NO_ID ? NO_ID : innermost_scope(unit, function, addr);
	has_line = unit__find_line(self, unit, function, addr, &next);
	for (u32 i = innermost; i != NO_ID; i = unit->scopes.items[i].parent) {
		struct scope *scope = &unit->scopes.items[i];

		if (!scope->described)
			describe(self, unit, scope);
		if (nr + 1 < max || scope->parent == NO_ID)
			lines[nr++] = (struct source_line){ .function = scope->name,
							    .file = next.file,
							    .line = next.line };
		next = (struct source_line){ .file = scope->call_file, .line = scope->call_line };
	}
	if (!nr && has_line)
		lines[nr++] = next;
	return nr;
}

void dwarf_scopes__functions(struct dwarf_scopes *self, u64 addr, str_vec *names)
{
	struct unit *unit = find_unit(self, addr);
	const struct owned_range *range = unit ? ranges__find(&unit->functions, addr) : NULL;

	for (size_t i = 0, nr = range ? unit__count_twins(unit, range) : 0; i < nr; i++) {
		const char *name = unit__function_name(unit, range - i);

		if (name)
			vec__push(names, name);
	}
}

const struct split_file *dwarf_scopes__split_file(struct dwarf_scopes *self, u64 addr)
{
	const struct unit *unit = find_unit(self, addr);

	return unit ? unit->split_file : NULL;
}
