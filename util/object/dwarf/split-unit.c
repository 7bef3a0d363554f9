// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/split-unit.h"

#include <dwarf.h>

#include "object/dwarf/dwarf-lines.h"
#include "object/dwarf/dwp-index.h"
#include "object/elf/elf-contents.h"

/* How many sections of entries a .dwo file is searched through, from its end. */
#define MAX_INFO_SECTIONS 64

#define LIST_HEADER_SIZE(offset_size) ((offset_size) == 8 ? 20 : 12)

/* The section @name of @program, from the offset that an attribute of @die gives. */
static struct span section_from(const struct elf_file *program, const char *name, Dwarf_Die *die,
				unsigned int attribute)
{
	return span__from(elf_file__named_data(program, name), die__number(die, attribute, 0));
}

bool skeleton__read(struct skeleton *skeleton, Dwarf_Die *die, const struct elf_file *program)
{
	bool is_gnu = dwarf_hasattr(die, DW_AT_GNU_dwo_name);
	Dwarf_Attribute low;

	*skeleton = (struct skeleton){
		.name = die__own_string(die, is_gnu ? DW_AT_GNU_dwo_name : DW_AT_dwo_name),
		.dir = die__own_string(die, DW_AT_comp_dir),
	};
	if (!skeleton->name ||
	    dwarf_cu_info(die->cu, &skeleton->version, NULL, NULL, NULL, &skeleton->id, NULL, NULL))
		return false;
	if (is_gnu)
		skeleton->id = die__number(die, DW_AT_GNU_dwo_id, skeleton->id);
	dwarf_formaddr(dwarf_attr(die, DW_AT_low_pc, &low), &skeleton->base);
	skeleton->addresses = section_from(program, ".debug_addr", die,
					   is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	if (skeleton->version < 5)
		skeleton->ranges =
			section_from(program, ".debug_ranges", die, DW_AT_GNU_ranges_base);
	skeleton->lists = elf_file__named_data(program, ".debug_rnglists");
	skeleton->list_table = die__number(die, DW_AT_rnglists_base, 0);
	return true;
}

/* A .dwo file can have units of types too, and after link-time optimization several of code. */
static bool split_unit__find_die(struct split_unit *unit, u64 id)
{
	Dwarf_CU *cu = NULL;
	u64 found;
	u8 type;

	while (!dwarf_get_units(unit->image.dwarf, cu, &cu, NULL, &type, &unit->die, NULL)) {
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(cu, &unit->version, NULL, NULL, NULL, &found, NULL,
				   &unit->offset_size) &&
		    found == id)
			return true;
	}
	return false;
}

static struct split_unit *split_unit__open(const struct skeleton *skeleton,
					   const struct elf_file *file,
					   const struct span parts[NR_DWP_SECTIONS])
{
	/* Before version 11, gcc left the lists in the program. */
	bool has_lists = parts[DWP_RNGLISTS].size;
	const struct span lists = has_lists ? parts[DWP_RNGLISTS] : skeleton->lists;
	const struct dwarf_section sections[] = {
		{ .name = ".debug_info", .data = parts[DWP_INFO] },
		{ .name = ".debug_abbrev", .data = parts[DWP_ABBREV] },
		{ .name = ".debug_str_offsets", .data = parts[DWP_STR_OFFSETS] },
		{ .name = ".debug_rnglists", .data = lists },
		{ .name = ".debug_str", .data = elf_file__named_data(file, ".debug_str.dwo") },
		{ .name = ".debug_addr", .data = skeleton->addresses },
		{ .name = ".debug_ranges", .data = skeleton->ranges },
	};
	const struct elf_target target = { .machine = file->machine,
					   .is_64bit = file->is_64bit,
					   .swap = file->swap };
	struct split_unit *unit = xcalloc(1, sizeof(*unit));

	if (!dwarf_image__open(&unit->image, &target, sections, ARRAY_SIZE(sections)) ||
	    !unit->image.dwarf || !split_unit__find_die(unit, skeleton->id)) {
		split_unit__delete(unit);
		return NULL;
	}
	unit->base = skeleton->base;
	unit->swap = file->swap;
	unit->lists = lists;
	unit->list_table = has_lists ? LIST_HEADER_SIZE(unit->offset_size) : skeleton->list_table;
	return unit;
}

struct split_unit *split_unit__new(const struct skeleton *skeleton, const struct elf_file *file)
{
	struct span index = elf_file__named_data(file, ".debug_cu_index");
	struct elf_section *first = elf_file__section(file, ".debug_info.dwo");
	struct span parts[NR_DWP_SECTIONS] = {
		[DWP_INFO] = elf_file__data(file, first),
		[DWP_ABBREV] = elf_file__named_data(file, ".debug_abbrev.dwo"),
		[DWP_STR_OFFSETS] = elf_file__named_data(file, ".debug_str_offsets.dwo"),
		[DWP_RNGLISTS] = elf_file__named_data(file, ".debug_rnglists.dwo"),
	};
	struct split_unit *unit = NULL;
	int tries = MAX_INFO_SECTIONS;

	if (!first)
		return NULL;
	if (index.size)
		return dwp_index__narrow(elf_file__cursor(file, index), skeleton->id, parts) ?
			       split_unit__open(skeleton, file, parts) :
			       NULL;
	/* gcc gives each unit of types a section of this name, before that of the code. */
	for (size_t i = file->sections.nr; !unit && tries && i--;) {
		if (strcmp(file->sections.items[i].name, first->name))
			continue;
		parts[DWP_INFO] = elf_file__data(file, &file->sections.items[i]);
		unit = split_unit__open(skeleton, file, parts);
		tries--;
	}
	return unit;
}

void split_unit__delete(struct split_unit *unit)
{
	if (!unit)
		return;
	dwarf_image__close(&unit->image);
	free(unit);
}

/* Where in DWARF 5's section the list is that @attribute names, or 0. */
static u64 split_unit__find_list(const struct split_unit *unit, Dwarf_Attribute *attribute)
{
	struct cursor cur = cursor__make(unit->lists.data, unit->lists.size, unit->swap);
	Dwarf_Word value;

	if (dwarf_formudata(attribute, &value))
		return 0;
	if (dwarf_whatform(attribute) == DW_FORM_rnglistx) {
		cursor__take(&cur, unit->list_table);
		cursor__take_array(&cur, value, unit->offset_size);
		value = unit->list_table + dwarf__word(&cur, unit->offset_size);
	}
	return !cur.overrun && value < unit->lists.size ? value : 0;
}

/* libdw does not know the skeleton, so it takes the base address of a list for 0. */
ptrdiff_t split_unit__ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			     Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Attribute list;

	if (!dwarf_attr(die, DW_AT_ranges, &list))
		return dwarf_ranges(die, at, base, start, end);
	/* Only some of DWARF 5's entries count from the base, so libdw is led into the list. */
	if (!at && unit->version >= 5) {
		*base = unit->base;
		at = split_unit__find_list(unit, &list);
		if (!at)
			return 0;
	}
	if (!at)
		*base = 0;
	at = dwarf_ranges(die, at, base, start, end);
	if (at > 0 && unit->version < 5 && !*base) {
		*start += unit->base;
		*end += unit->base;
	}
	return at;
}
