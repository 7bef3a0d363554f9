// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-symtab.h"

#include <ctype.h>
#include <limits.h>

#include "base/sort.h"
#include "object/demangle.h"
#include "object/elf/elf-contents.h"

#define MIN_BUCKET_SHIFT 12
#define LARGE_SECTION	 (256 << 10)
#define NAME_GUESS	 256
/* How far to look behind a symbol that ends too soon, for a larger one around it. */
#define MAX_NESTED 8

enum match {
	MATCH_NONE,
	MATCH_LABEL, /* a symbol without a size */
	MATCH_SIZED,
};

/* A section that is loaded. */
struct symtab_area {
	u64 start, size;
	u64 bias; /* what makes a symbol's value an address */
	size_t first_bucket;
	u8 shift;
	bool has_labels;
};

struct symtab_bucket {
	u32 first, nr;	      /* of the table's members */
	struct keyed *sorted; /* addresses and indexes */
};

static u16 section_around(const struct elf_file *elf, u64 addr)
{
	vec__for_each(section, &elf->sections) {
		if (addr - section->addr < section->size)
			return section - elf->sections.items;
	}
	return SHN_ABS;
}

/* @index is below ->nr. A 64-bit table from libelf already is an array of GElf_Sym. */
static inline GElf_Sym symbol_at(const struct elf_symtab *table, size_t index)
{
	GElf_Sym symbol;

	if (likely(table->elf->is_64bit))
		memcpy(&symbol, (const u8 *)table->entries->d_buf + index * sizeof(symbol),
		       sizeof(symbol));
	else if (!gelf_getsym(table->entries, index, &symbol))
		return (GElf_Sym){ 0 };
	if (unlikely(table->elf->sections_restored) && symbol.st_shndx != SHN_UNDEF &&
	    symbol.st_shndx != SHN_ABS)
		symbol.st_shndx = section_around(table->elf, symbol.st_value);
	return symbol;
}

/* Returns "" too if the file has changed before the name was read. */
static const char *name_of(const struct elf_symtab *table, const GElf_Sym *symbol)
{
	struct span name = span__from(table->names, symbol->st_name);

	for (size_t size = NAME_GUESS; table->fetches_names && name.size; size *= 2) {
		struct span part = elf_file__fetch(
			table->elf, (struct span){ name.data, min(name.size, size) });

		if (!part.size)
			return "";
		if (memchr(part.data, '\0', part.size))
			break;
	}
	return (const char *)name.data ?: "";
}

/* Reading a small section at once keeps it from a file that is written over later. */
static bool is_worth_deferring(const struct elf_file *elf, const struct elf_section *section)
{
	return elf->source && section && section->raw.size > LARGE_SECTION &&
	       !(section->flags & SHF_COMPRESSED) && !section->copy.size;
}

static void elf_symtab__read_names(struct elf_symtab *table, struct elf_section *names)
{
	struct span end;

	if (!names || names->type != SHT_STRTAB)
		return;
	table->fetches_names = is_worth_deferring(table->elf, names);
	table->names = table->fetches_names ? names->raw : elf_file__data(table->elf, names);
	end = span__from(table->names, table->names.size - 1);
	if (table->fetches_names)
		end = elf_file__fetch(table->elf, end);
	if (!end.size || *end.data)
		table->names = (struct span){ 0 };
}

static size_t elf_symtab__count(const struct elf_symtab *table, size_t size)
{
	return min(size / gelf_fsize(table->elf->handle, ELF_T_SYM, 1, EV_CURRENT), INT_MAX);
}

/* Reads the entries, unless that has been done. */
static void elf_symtab__read(struct elf_symtab *table)
{
	struct elf_section *section = table->unread;

	if (!section)
		return;
	table->unread = NULL;
	table->entries = elf_file__table(table->elf, section);
	table->nr = table->entries ? elf_symtab__count(table, table->entries->d_size) : 0;
	if (table->entries)
		elf_symtab__read_names(table, elf_file__section_at(table->elf, section->link));
}

void elf_symtab__init_lazily(struct elf_symtab *table, const struct elf_file *elf,
			     struct elf_section *section)
{
	*table = (struct elf_symtab){ .elf = elf, .unread = section };
	if (is_worth_deferring(elf, section))
		table->nr = elf_symtab__count(table, section->raw.size);
	else
		elf_symtab__read(table);
}

void elf_symtab__read_all(struct elf_symtab *table)
{
	elf_symtab__read(table);
	if (table->fetches_names && elf_file__fetch(table->elf, table->names).size)
		table->fetches_names = false;
}

void elf_symtab__init(struct elf_symtab *table, const struct elf_file *elf,
		      struct elf_section *section)
{
	elf_symtab__init_lazily(table, elf, section);
	elf_symtab__read_all(table);
}

void elf_symtab__exit(struct elf_symtab *table)
{
	free(table->areas);
	free(table->buckets);
	free(table->members);
	arena__exit(&table->arena);
	*table = (struct elf_symtab){ 0 };
}

size_t elf_symtab__weight(const struct elf_symtab *table)
{
	return table->arena.size + (table->members ? table->nr * sizeof(*table->members) : 0) +
	       table->nr_buckets * sizeof(*table->buckets);
}

const char *elf_symtab__name_at(struct elf_symtab *table, u64 index)
{
	GElf_Sym symbol;

	elf_symtab__read(table);
	if (index >= table->nr)
		return "";
	symbol = symbol_at(table, index);
	return name_of(table, &symbol);
}

bool elf_symtab__mentions(struct elf_symtab *table, const char *text)
{
	const struct span wanted = { (const u8 *)text, strlen(text) + 1 };

	elf_symtab__read(table);
	if (table->fetches_names)
		return file_copy__has_bytes(table->elf->source, table->names, wanted);
	return table->names.size &&
	       memmem(table->names.data, table->names.size, wanted.data, wanted.size);
}

bool elf_symtab__address_of(const struct elf_symtab *table, const char *name, u64 *addr)
{
	for (size_t i = 1; i < table->nr; i++) {
		GElf_Sym symbol = symbol_at(table, i);
		const char *own = name_of(table, &symbol);

		/* A new process waits for this to be read, and Node.js exports 70,000 names. */
		if (symbol.st_shndx != SHN_UNDEF && *own == *name && !strcmp(own, name)) {
			*addr = symbol.st_value;
			return true;
		}
	}
	return false;
}

static bool is_wanted(const struct elf_symtab *table, const GElf_Sym *symbol)
{
	u8 type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);
	u16 machine = table->elf->machine;

	if (!symbol->st_name || !table->names.size ||
	    symbol->st_shndx >= min(table->elf->sections.nr, SHN_LORESERVE))
		return false;
	if (type == STT_FUNC || type == STT_OBJECT || type == STT_GNU_IFUNC)
		return true;
	if (type != STT_NOTYPE || !table->areas[symbol->st_shndx].has_labels ||
	    visibility == STV_HIDDEN || visibility == STV_INTERNAL)
		return false;
	/* $x, $d and the like only tell code from data. */
	return (machine != EM_ARM && machine != EM_AARCH64 && machine != EM_RISCV) ||
	       name_of(table, symbol)[0] != '$';
}

static u64 address_of(const struct elf_symtab *table, const GElf_Sym *symbol)
{
	bool thumb = table->elf->machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;

	return (symbol->st_value & ~(u64)thumb) + table->areas[symbol->st_shndx].bias;
}

static size_t lay_out_areas(struct elf_symtab *table)
{
	const struct elf_file *elf = table->elf;
	size_t nr_buckets = 0, budget = table->nr + 4096;

	table->areas = xcalloc(elf->sections.nr, sizeof(*table->areas));
	for (size_t i = 1; i < elf->sections.nr; i++) {
		const struct elf_section *section = &elf->sections.items[i];
		struct symtab_area *area = &table->areas[i];

		if (!(section->flags & SHF_ALLOC) || section->flags & SHF_TLS)
			continue;
		*area = (struct symtab_area){
			.start = section->addr,
			.size = section->size,
			.bias = elf->type == ET_REL ? section->addr : 0,
			.first_bucket = nr_buckets,
			.shift = MIN_BUCKET_SHIFT,
			.has_labels =
				strstr(section->name, "text") || strstr(section->name, "data"),
		};
		while (area->shift < 63 && area->size >> area->shift > budget / 2)
			area->shift++;
		budget -= min(budget, area->size >> area->shift);
		nr_buckets += (area->size >> area->shift) + 1;
	}
	return nr_buckets;
}

/* Returns NO_ID for a symbol that no search is to find. */
static u32 bucket_of(const struct elf_symtab *table, size_t index)
{
	GElf_Sym symbol = symbol_at(table, index);
	const struct symtab_area *area;
	u64 offset;

	if (!index || !is_wanted(table, &symbol))
		return NO_ID;
	area = &table->areas[symbol.st_shndx];
	offset = address_of(table, &symbol) - area->start;
	return offset < area->size ? area->first_bucket + (offset >> area->shift) : NO_ID;
}

static void build_index(struct elf_symtab *table)
{
	__autofree u32 *homes = xreallocarray(NULL, table->nr, sizeof(*homes));
	u32 total = 0;

	table->nr_buckets = lay_out_areas(table) + 1;
	table->buckets = xcalloc(table->nr_buckets, sizeof(*table->buckets));
	for (size_t i = 0; i < table->nr; i++) {
		homes[i] = bucket_of(table, i);
		if (homes[i] != NO_ID)
			table->buckets[homes[i]].nr++;
	}
	for (size_t i = 0; i < table->nr_buckets; i++)
		table->buckets[i].first = total += table->buckets[i].nr;
	table->members = xreallocarray(NULL, total, sizeof(*table->members));
	for (size_t i = table->nr; i--;) {
		if (homes[i] != NO_ID)
			table->members[--table->buckets[homes[i]].first] = i;
	}
}

static const struct keyed *sorted_entries(struct elf_symtab *table, struct symtab_bucket *bucket)
{
	const u32 *members = table->members + bucket->first;

	if (bucket->sorted)
		return bucket->sorted;
	bucket->sorted = arena__alloc(&table->arena, bucket->nr * sizeof(*bucket->sorted));
	for (u32 i = 0; i < bucket->nr; i++) {
		GElf_Sym symbol = symbol_at(table, members[i]);

		bucket->sorted[i] = (struct keyed){ address_of(table, &symbol), members[i] };
	}
	keyed__sort(bucket->sorted, bucket->nr);
	return bucket->sorted;
}

/* Where the first symbol after @addr starts, or else where the section ends. */
static u64 next_start(struct elf_symtab *table, const struct symtab_area *area, u64 addr)
{
	for (u64 i = (addr - area->start) >> area->shift; i <= area->size >> area->shift; i++) {
		struct symtab_bucket *bucket = &table->buckets[area->first_bucket + i];
		const struct keyed *entries;
		size_t before;

		if (!bucket->nr)
			continue;
		entries = sorted_entries(table, bucket);
		before = count_at_most(&entries->key, bucket->nr, sizeof(*entries), addr);
		if (before < bucket->nr)
			return entries[before].key;
	}
	return area->start + area->size;
}

static int binding_rank(const GElf_Sym *symbol)
{
	u8 binding = GELF_ST_BIND(symbol->st_info);

	return binding == STB_GLOBAL ? 2 : binding != STB_WEAK;
}

static bool has_type(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE;
}

/* The variants of a C++ constructor or destructor differ in one digit, and are shown alike. */
static bool are_variants(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	return same && (a[same - 1] == 'C' || a[same - 1] == 'D') && isdigit((u8)a[same]) &&
	       isdigit((u8)b[same]) && !strcmp(a + same + 1, b + same + 1);
}

/*
 * A function beats a mere label. Then the stronger binding wins, then fewer leading underscores,
 * then the longer name, as shown.
 */
static bool is_better_alias(const struct elf_symtab *table, const GElf_Sym *a, const GElf_Sym *b)
{
	struct arena scratch = { 0 };
	const char *name_a, *name_b;
	int order = has_type(a) - has_type(b) ?: binding_rank(a) - binding_rank(b);

	if (order)
		return order > 0;
	name_a = name_of(table, a);
	name_b = name_of(table, b);
	if (!strcmp(name_a, name_b) || are_variants(name_a, name_b))
		return false;
	name_a = demangle(name_a, false, &scratch);
	name_b = demangle(name_b, false, &scratch);
	order = compare(strspn(name_b, "_"), strspn(name_a, "_"));
	if (!order)
		order = compare(strlen(name_a), strlen(name_b));
	arena__exit(&scratch);
	return order > 0;
}

/*
 * Chooses among the @nr symbols that start at one address, of those that reach @addr. A symbol
 * without a size reaches to the next one, but counts only if it is the last of its aliases.
 */
static enum match choose_alias(struct elf_symtab *table, const struct symtab_area *area,
			       const struct keyed *aliases, size_t nr, u64 addr,
			       struct symbol *found)
{
	enum match match = MATCH_NONE;
	GElf_Sym best = { 0 };
	u64 start = aliases->key;

	for (size_t i = 0; i < nr; i++) {
		GElf_Sym symbol = symbol_at(table, aliases[i].value);
		enum match kind = symbol.st_size ? MATCH_SIZED : MATCH_LABEL;

		if (!symbol.st_size && i == nr - 1)
			symbol.st_size = next_start(table, area, start) - start;
		if (addr - start >= symbol.st_size)
			continue;
		if (match == MATCH_NONE || is_better_alias(table, &symbol, &best))
			best = symbol;
		match = max(match, kind);
	}
	if (match != MATCH_NONE)
		*found = (struct symbol){ .start = start,
					  .end = start + best.st_size,
					  .name = name_of(table, &best),
					  .is_label = match == MATCH_LABEL,
					  .has_aliases = nr > 1 };
	return match;
}

static bool find_in_area(struct elf_symtab *table, const struct symtab_area *area, u64 addr,
			 struct symbol *symbol)
{
	int tries = MAX_NESTED;
	bool found = false;

	for (u64 i = ((addr - area->start) >> area->shift) + 1; tries && i--;) {
		struct symtab_bucket *bucket = &table->buckets[area->first_bucket + i];
		const struct keyed *entries;
		size_t first, end;

		if (!bucket->nr)
			continue;
		entries = sorted_entries(table, bucket);
		end = count_at_most(&entries->key, bucket->nr, sizeof(*entries), addr);
		for (; tries && end; end = first, tries--) {
			enum match match;

			first = end - 1;
			while (first && entries[first - 1].key == entries[first].key)
				first--;
			match = choose_alias(table, area, entries + first, end - first, addr,
					     symbol);
			found |= match != MATCH_NONE;
			if (match == MATCH_SIZED || (found && table->labels_split))
				return true;
		}
	}
	return found;
}

bool elf_symtab__find(struct elf_symtab *table, u64 addr, struct symbol *symbol)
{
	elf_symtab__read(table);
	if (!table->nr)
		return false;
	if (!table->areas)
		build_index(table);
	for (size_t i = 1; i < table->elf->sections.nr; i++) {
		const struct symtab_area *area = &table->areas[i];

		if (addr - area->start < area->size && find_in_area(table, area, addr, symbol))
			return !table->fetches_names || *symbol->name;
	}
	return false;
}

bool elf_symtab__aliases(struct elf_symtab *table, const struct symbol *symbol, str_vec *names)
{
	bool are_local = true;

	for (size_t i = 1; table->areas && i < table->elf->sections.nr; i++) {
		const struct symtab_area *area = &table->areas[i];
		u64 offset = symbol->start - area->start;
		struct symtab_bucket *bucket;
		const struct keyed *entries;
		size_t at;

		if (offset >= area->size)
			continue;
		bucket = &table->buckets[area->first_bucket + (offset >> area->shift)];
		if (!bucket->nr)
			continue;
		entries = sorted_entries(table, bucket);
		at = count_at_most(&entries->key, bucket->nr, sizeof(*entries), symbol->start - 1);
		for (; at < bucket->nr && entries[at].key == symbol->start; at++) {
			GElf_Sym alias = symbol_at(table, entries[at].value);

			if (GELF_ST_TYPE(alias.st_info) != STT_FUNC ||
			    alias.st_size != symbol->end - symbol->start)
				continue;
			vec__push(names, name_of(table, &alias));
			are_local &= GELF_ST_BIND(alias.st_info) == STB_LOCAL;
		}
	}
	return are_local;
}
