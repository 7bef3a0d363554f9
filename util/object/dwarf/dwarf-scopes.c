// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/dwarf-scopes.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "base/sort.h"
#include "object/dwarf/dwarf-lines.h"
#include "object/dwarf/libdw.h"

#define MAX_NESTING 512
/* Less compressed data than this is not worth a thread. */
#define PARALLEL_SIZE (128 << 10)
/* How many ranges to look behind the nearest, for a larger one around it. */
#define MAX_OVERLAP 4

/* The largest comes first, so that the others are inflated beside it. */
static const char *const section_names[] = {
	".debug_info",	      ".debug_line", ".debug_str",    ".debug_abbrev",	 ".debug_line_str",
	".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_aranges",
};

struct range {
	u64 start, end;
	u64 owner; /* the offset of a unit, or the index of a scope */
};

typedef VEC(struct range) range_vec;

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
	struct line_table lines;
	VEC(struct scope) scopes;
	range_vec functions; /* by address */
	range_vec calls;     /* each after those around it */
};

struct dwarf_scopes {
	struct libdw lib;
	struct libdw_image image, dwz;
	struct line_sections line_sections;
	range_vec listed;   /* the ranges of units that .debug_aranges gives */
	range_vec unlisted; /* those of the others */
	bool unlisted_read;
	struct u64map unit_by_offset;
	VEC(struct unit) units;
	struct arena arena;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->owner, b->owner);
}

/* Where the linker merged the copies of a function, it kept the first unit's. */
static int compare_unit_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(b->owner, a->owner);
}

static const struct range *ranges__find(const range_vec *ranges, u64 addr)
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
		vec__push(ranges, (struct range){ start, end, owner });
}

static bool ranges__add_die(range_vec *ranges, const struct libdw *lib, Dwarf_Die *die, u64 owner)
{
	Dwarf_Addr base, start, end;
	size_t before = ranges->nr;

	for (ptrdiff_t at = 0; (at = lib->dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		ranges__add(ranges, start, end, owner);
	return ranges->nr > before;
}

static void inflate_one(void *ctx, unsigned int worker __maybe_unused, size_t item)
{
	elf_file__data(ctx, elf_file__section(ctx, section_names[item]));
}

static struct span section_data(const struct elf_file *elf, const char *name)
{
	return elf_file__data(elf, elf_file__section(elf, name));
}

static bool open_image(struct libdw_image *image, const struct libdw *lib,
		       const struct elf_file *elf)
{
	const struct elf_section *info = elf_file__section(elf, ".debug_info");
	struct genelf target = { .machine = elf->machine,
				 .is_64bit = elf->is_64bit,
				 .swap = elf->swap };
	struct genelf_section sections[ARRAY_SIZE(section_names)];

	if (info && elf_section__is_compressed(info) && info->raw.size > PARALLEL_SIZE)
		parallel__for(min(parallel__workers(), 4), ARRAY_SIZE(sections), inflate_one,
			      (void *)elf);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i] = (struct genelf_section){ section_names[i], 0,
						       section_data(elf, section_names[i]) };
	/* libdw refuses a file of strings alone, which dwz makes when no entries are shared. */
	if (!sections[0].data.size)
		sections[0].data = (struct span){ (const u8 *)"", 1 };
	return libdw_image__open(image, lib, target, sections, ARRAY_SIZE(sections)) &&
	       image->dwarf;
}

static void read_listed_ranges(struct dwarf_scopes *self, const struct elf_file *elf)
{
	struct cursor cur = elf_file__cursor(elf, section_data(elf, ".debug_aranges"));

	while (cursor__left(&cur)) {
		const u8 *start = cur.pos;
		size_t offset_size, size;
		struct cursor set = dwarf__unit(&cur, &offset_size);
		u64 unit;

		cursor__u16(&set);
		unit = dwarf__word(&set, offset_size);
		size = cursor__u8(&set);
		if (cursor__u8(&set) || (size != 4 && size != 8))
			continue;
		cursor__take(&set, -(size_t)(set.pos - start) % (2 * size));
		while (cursor__left(&set) >= 2 * size) {
			u64 addr = dwarf__word(&set, size);

			ranges__add(&self->listed, addr, addr + dwarf__word(&set, size), unit);
		}
	}
	vec__sort(&self->listed, compare_unit_ranges);
}

/* Returns where the next unit is, or 0. */
static u64 unit_die(struct dwarf_scopes *self, u64 offset, Dwarf_Die *die)
{
	size_t header_size;
	Dwarf_Off next;

	if (self->lib.dwarf_next_unit(self->image.dwarf, offset, &next, &header_size, NULL, NULL,
				      NULL, NULL, NULL, NULL) ||
	    !self->lib.dwarf_offdie(self->image.dwarf, offset + header_size, die))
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
		if (u64map__get(&listed, offset) == NO_ID)
			ranges__add_die(&self->unlisted, &self->lib, &die, offset);
	}
	u64map__exit(&listed);
	vec__sort(&self->unlisted, compare_unit_ranges);
	self->unlisted_read = true;
}

struct dwarf_scopes *dwarf_scopes__new(const struct elf_file *elf, const struct elf_file *dwz,
				       struct diag *diag)
{
	struct dwarf_scopes *self = xcalloc(1, sizeof(*self));
	bool loaded = libdw__load(&self->lib);

	if (!loaded)
		diag__warn(diag,
			   "no source lines or inlined functions: libdw.so.1 is not installed");
	if (!loaded || !open_image(&self->image, &self->lib, elf)) {
		dwarf_scopes__delete(self);
		return NULL;
	}
	if (dwz->bytes.size && open_image(&self->dwz, &self->lib, dwz))
		self->lib.dwarf_setalt(self->image.dwarf, self->dwz.dwarf);
	self->line_sections =
		(struct line_sections){ section_data(elf, ".debug_line"),
					section_data(elf, ".debug_str"),
					section_data(elf, ".debug_line_str"), elf->swap };
	read_listed_ranges(self, elf);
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
	libdw_image__close(&self->image, &self->lib);
	libdw_image__close(&self->dwz, &self->lib);
	free(self);
}

/* Not string_of(), which would look in a unit's .dwo file too. */
static const char *own_string(const struct libdw *lib, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return lib->dwarf_formstring(lib->dwarf_attr(die, name, &attribute));
}

static const char *string_of(const struct libdw *lib, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return lib->dwarf_formstring(lib->dwarf_attr_integrate(die, name, &attribute));
}

static u64 number_of(const struct libdw *lib, Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return lib->dwarf_formudata(lib->dwarf_attr(die, name, &attribute), &number) ? otherwise :
										       number;
}

static bool add_scope(const struct libdw *lib, struct unit *unit, Dwarf_Die *die, u32 parent)
{
	if (!ranges__add_die(parent == NO_ID ? &unit->functions : &unit->calls, lib, die,
			     unit->scopes.nr))
		return false;
	vec__push(&unit->scopes, (struct scope){ .die = *die, .parent = parent });
	return true;
}

/*
 * The next child of @parent after @die, which starts zeroed. *@reached is the furthest entry that
 * the walk has seen; in damaged data, children that lead back before it would be walked again.
 */
static bool next_child(const struct libdw *lib, Dwarf_Die *parent, Dwarf_Die *die,
		       const char **reached)
{
	if (die->addr ? lib->dwarf_siblingof(die, die) : lib->dwarf_child(parent, die))
		return false;
	if (*reached && (const char *)die->addr <= *reached)
		return false;
	*reached = die->addr;
	return true;
}

static void collect_functions(const struct libdw *lib, struct unit *unit, Dwarf_Die *parent,
			      const char **reached, int depth)
{
	for (Dwarf_Die die = { 0 };
	     depth < MAX_NESTING && next_child(lib, parent, &die, reached);) {
		switch (lib->dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (lib->dwarf_hasattr(&die, DW_AT_low_pc) ||
			    lib->dwarf_hasattr(&die, DW_AT_ranges))
				add_scope(lib, unit, &die, NO_ID);
			else if (lib->dwarf_hasattr(&die, DW_AT_declaration))
				break;
			/* fall through */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			collect_functions(lib, unit, &die, reached, depth + 1);
		}
	}
}

static void collect_calls(const struct libdw *lib, struct unit *unit, Dwarf_Die *parent, u32 scope,
			  const char **reached, int depth)
{
	for (Dwarf_Die die = { 0 };
	     depth < MAX_NESTING && next_child(lib, parent, &die, reached);) {
		switch (lib->dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			/* A call with no code of its own can still hold one that has some. */
			if (!add_scope(lib, unit, &die, scope))
				vec__push(&unit->scopes,
					  (struct scope){ .die = die, .parent = scope });
			collect_calls(lib, unit, &die, unit->scopes.nr - 1, reached, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			collect_calls(lib, unit, &die, scope, reached, depth + 1);
		}
	}
}

/* libdw opens a .dwo file itself, so make sure first that it will find a regular one. */
static void follow_skeleton(const struct libdw *lib, Dwarf_Die *die, const char *dir)
{
	const char *name =
		own_string(lib, die, DW_AT_dwo_name) ?: own_string(lib, die, DW_AT_GNU_dwo_name);
	__autofree char *path = NULL;
	Dwarf_Die split = { 0 };
	struct stat st;

	if (!name)
		return;
	path = name[0] == '/' || !dir ? xstrdup(name) : xasprintf("%s/%s", dir, name);
	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    !lib->dwarf_cu_info(die->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr)
		*die = split;
}

static void read_unit(struct dwarf_scopes *self, struct unit *unit, u64 offset)
{
	const struct libdw *lib = &self->lib;
	const char *dir, *reached = NULL;
	Dwarf_Die die;

	if (!unit_die(self, offset, &die))
		return;
	dir = own_string(lib, &die, DW_AT_comp_dir);
	line_table__init(&unit->lines, &self->line_sections,
			 number_of(lib, &die, DW_AT_stmt_list, UINT64_MAX), dir);
	follow_skeleton(lib, &die, dir);
	collect_functions(lib, unit, &die, &reached, 0);
	vec__sort(&unit->functions, compare_ranges);
}

static struct unit *find_unit(struct dwarf_scopes *self, u64 addr)
{
	const struct range *range = ranges__find(&self->listed, addr);
	u32 *index;

	if (!range && !self->unlisted_read)
		read_unlisted_ranges(self);
	range = range ?: ranges__find(&self->unlisted, addr);
	if (!range)
		return NULL;
	index = u64map__slot(&self->unit_by_offset, range->owner);
	if (*index == NO_ID) {
		*index = self->units.nr;
		read_unit(self, vec__add(&self->units), range->owner);
	}
	return &self->units.items[*index];
}

static u32 innermost_scope(const struct libdw *lib, struct unit *unit, u64 addr)
{
	const struct range *range = ranges__find(&unit->functions, addr);
	struct scope *function;

	if (!range)
		return NO_ID;
	function = &unit->scopes.items[range->owner];
	if (!function->expanded) {
		Dwarf_Die die = function->die;
		const char *reached = NULL;

		function->expanded = true;
		function->first_call = unit->calls.nr;
		collect_calls(lib, unit, &die, range->owner, &reached, 0);
		function = &unit->scopes.items[range->owner];
		function->end_call = unit->calls.nr;
	}
	for (size_t i = function->end_call; i > function->first_call; i--) {
		const struct range *call = &unit->calls.items[i - 1];

		if (addr - call->start < call->end - call->start)
			return call->owner;
	}
	return range->owner;
}

static void describe(struct dwarf_scopes *self, struct unit *unit, struct scope *scope)
{
	const struct libdw *lib = &self->lib;
	Dwarf_Die *die = &scope->die;

	scope->name = string_of(lib, die, DW_AT_linkage_name);
	scope->name = scope->name ?: string_of(lib, die, DW_AT_MIPS_linkage_name);
	scope->name = scope->name ?: string_of(lib, die, DW_AT_name);
	scope->call_file = line_table__file(
		&unit->lines, number_of(lib, die, DW_AT_call_file, UINT64_MAX), &self->arena);
	scope->call_line = number_of(lib, die, DW_AT_call_line, 0);
	scope->described = true;
}

size_t dwarf_scopes__find(struct dwarf_scopes *self, u64 addr, struct source_line *lines,
			  size_t max)
{
	struct unit *unit = find_unit(self, addr);
	struct source_line next = { 0 };
	const struct line_row *row;
	size_t depth = 0, nr = 0;
	u32 innermost;

	if (!unit || !max)
		return 0;
	row = line_table__find(&unit->lines, addr);
	if (row)
		next = (struct source_line){
			NULL, line_table__file(&unit->lines, row->file, &self->arena), row->line
		};
	innermost = innermost_scope(&self->lib, unit, addr);
	for (u32 i = innermost; i != NO_ID; i = unit->scopes.items[i].parent)
		depth++;
	for (u32 i = innermost; i != NO_ID; i = unit->scopes.items[i].parent) {
		struct scope *scope = &unit->scopes.items[i];

		if (!scope->described)
			describe(self, unit, scope);
		if (depth-- <= max)
			lines[nr++] = (struct source_line){ scope->name, next.file, next.line };
		next = (struct source_line){ NULL, scope->call_file, scope->call_line };
	}
	if (!nr && row)
		lines[nr++] = next;
	return nr;
}
