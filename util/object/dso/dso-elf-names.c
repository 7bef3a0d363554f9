// SPDX-License-Identifier: GPL-2.0-only
/* What an address in an ELF file is called: by a stub, a symbol, or the bounds of its function. */
#include "base/str.h"
#include "object/dso/dso-elf-state.h"
#include "object/dwarf/twins.h"
#include "object/elf/elf-dynamic.h"

static bool find_in_tables(struct dso_elf *self, u64 addr, struct symbol *symbol)
{
	bool found = elf_symtab__find(&self->full, addr, symbol);
	struct go_function function;
	struct symbol exported;

	if (!found && go_table__find(&self->go, addr, &function)) {
		*symbol = (struct symbol){ .start = function.start,
					   .end = function.end,
					   .name = function.name };
		return true;
	}
	if ((!found || self->full_is_partial) &&
	    elf_symtab__find(&self->dynamic, addr, &exported) &&
	    (!found || exported.start > symbol->start)) {
		*symbol = exported;
		return true;
	}
	return found;
}

/* A linker may move the symbol of an IFUNC from its resolver to its stub. mold adds "name$plt". */
static const char *name_ifunc(struct dso *dso, const struct plt_stub *stub)
{
	__autofree char *address = xasprintf("*ABS*+0x%" PRIx64, stub->resolver);
	struct symbol symbol;

	if (find_in_tables(dso->priv, stub->start, &symbol) && symbol.start == stub->start)
		return dso__intern(dso, symbol.name, strcspn(symbol.name, "$"));
	if (find_in_tables(dso->priv, stub->resolver, &symbol) && symbol.start == stub->resolver)
		return symbol.name;
	return dso__intern(dso, address, strlen(address));
}

static bool find_plt_stub(struct dso *dso, u64 addr, struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	__autofree char *name = NULL;
	struct plt_stub stub;

	if (!elf_plt__find(&self->binary.elf, &self->dynamic, addr, &stub))
		return false;
	if (!*stub.target)
		stub.target = name_ifunc(dso, &stub);
	name = xasprintf("%.*s@plt", (int)strcspn(stub.target, "@"), stub.target);
	*symbol = (struct symbol){ .start = stub.start,
				   .end = stub.end,
				   .name = dso__intern(dso, name, strlen(name)) };
	return true;
}

static bool find_fde(struct dso_elf *self, u64 addr, struct fde *fde)
{
	struct dso_cfi cfi = dso_elf__cfi(self);

	cfi.pc = addr;
	return fde_finder__find(&self->fdes, &cfi, fde);
}

/* Returns where the function that is known to be at @addr ends, or @addr if there is none. */
static u64 end_of_known(struct dso_elf *self, u64 addr)
{
	struct symbol symbol;
	struct fde fde;

	if (find_fde(self, addr, &fde))
		return fde.start + fde.size;
	return find_in_tables(self, addr, &symbol) && !symbol.is_label ? symbol.end : addr;
}

static bool find_bounds(struct dso_elf *self, u64 addr, struct range *bounds)
{
	struct fde fde;
	u64 end;

	if (find_fde(self, addr, &fde)) {
		*bounds = range__from(fde.start, fde.size);
		return true;
	}
	/*
	 * What a full table of symbols leaves out is no function. Nor is the byte before one, where
	 * a pointer to that was taken for a return address.
	 */
	if ((self->full.nr && !self->full_is_partial) || find_fde(self, addr + 1, &fde) ||
	    !x86_sweep__find(&self->sweep, &self->binary.elf, addr, bounds))
		return false;
	/* The sweep may have missed the end of a function before this one. */
	while (bounds->start < addr && (end = end_of_known(self, bounds->start)) > bounds->start)
		bounds->start = end;
	return bounds->start <= addr;
}

/* A library's own name outlasts its version, and the temporary file that it was loaded from. */
static const char *find_stem(struct dso *dso)
{
	const struct dso_elf *self = dso->priv;
	const char *file = str__basename(dso->id.path);
	const char *soname = file[0] == '[' ? NULL : elf_dynamic__soname(&self->binary.elf);

	return soname ? str__basename(soname) : dso__intern(dso, file, str__undeleted_length(file));
}

/* Names a function that has no symbol. Its file may have lost the symbols and kept its DWARF. */
static void name_by_bounds(struct dso *dso, struct range bounds, struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	__autofree char *name = NULL;
	str_vec described = { 0 };

	if (self->last_made.start == bounds.start && self->last_made.end == bounds.end) {
		*symbol = self->last_made;
		return;
	}
	if (!self->full.nr && dso_elf__scopes(dso))
		dwarf_scopes__functions(self->scopes, bounds.start, &described);
	*symbol = (struct symbol){ .start = bounds.start,
				   .end = bounds.end,
				   .name = described.nr ? described.items[0] : NULL };
	vec__exit(&described);
	if (!symbol->name) {
		self->stem = self->stem ?: find_stem(dso);
		name = xasprintf("%s+0x%" PRIx64, self->stem, bounds.start);
		symbol->name = dso__intern(dso, name, strlen(name));
		symbol->is_made_up = true;
	}
	self->last_made = *symbol;
}

/*
 * A label reaches to the next symbol, but not over a function that begins after it. Where symbols
 * have been stripped, the next one says nothing, and a label ends with its own function.
 */
static bool label_reaches(struct dso_elf *self, u64 addr, struct symbol *label)
{
	struct range own;
	struct fde fde;

	if (find_fde(self, addr, &fde) && fde.start > label->start)
		return false;
	if (!self->full.nr && find_bounds(self, label->start, &own))
		label->end = min(label->end, own.end);
	return addr < label->end;
}

/* DWARF is slow to open, so it is asked only where the aliases may well be twins. */
static const char *choose_twin(struct dso *dso, const struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	const char *chosen = symbol->name;
	str_vec aliases = { 0 }, described = { 0 };
	bool are_local = elf_symtab__aliases(&self->full, symbol, &aliases);
	/* gcc folds static functions by itself. A system's libraries have many local aliases. */
	bool may_be_folded = self->linker_folds || (are_local && !self->debug.elf.bytes.size);

	if (may_be_folded && twins__differ(&aliases, chosen) && dso_elf__scopes(dso))
		dwarf_scopes__functions(self->scopes, symbol->start, &described);
	if (described.nr)
		chosen = twins__choose(&aliases, chosen, &described);
	vec__exit(&described);
	vec__exit(&aliases);
	return chosen;
}

static void name_by_twin(struct dso *dso, struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	u32 *slot = u64map__slot(&self->twin_by_start, hash_pair(symbol->start, symbol->end));

	if (*slot == NO_ID) {
		*slot = self->twins.nr;
		vec__push(&self->twins, choose_twin(dso, symbol));
	}
	symbol->name = self->twins.items[*slot];
}

bool dso_elf__name(struct dso *dso, u64 addr, struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	struct range bounds;
	bool found;

	if (find_plt_stub(dso, addr, symbol))
		return true;
	found = find_in_tables(self, addr, symbol);
	if (dso__traits(dso)->in_kernel)
		return found;
	if (found && (!symbol->is_label || label_reaches(self, addr, symbol))) {
		if (symbol->has_aliases)
			name_by_twin(dso, symbol);
		return true;
	}
	if (!find_bounds(self, addr, &bounds))
		return false;
	name_by_bounds(dso, bounds, symbol);
	return true;
}

bool dso_elf__find_referent(struct dso *dso, u64 from __maybe_unused, u64 *addr,
			    struct symbol *symbol)
{
	struct dso_elf *self = dso->priv;
	const struct got_target *target = elf_got__find(&self->got, &self->binary.elf, *addr);

	if (target && target->symbol) {
		*addr = 0;
		*symbol = (struct symbol){ .name = elf_symtab__name_at(&self->dynamic,
								       target->symbol) };
		return *symbol->name;
	}
	if (target)
		*addr = target->addend;
	return *addr && dso_elf__name(dso, *addr, symbol);
}
