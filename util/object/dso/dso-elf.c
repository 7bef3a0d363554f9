// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-elf.h"

#include "base/str.h"
#include "object/decompress.h"
#include "object/dso/dso-elf-state.h"
#include "object/dwarf/twins.h"
#include "object/elf/elf-contents.h"
#include "object/elf/elf-dynamic.h"
#include "object/elf/elf-module.h"
#include "object/go/go-frames.h"

static bool is_module(const struct dso *dso)
{
	return dso__traits(dso)->unloadable;
}

static void elf_part__exit(struct elf_part *part)
{
	elf_file__exit(&part->elf);
	located__close(&part->file);
}

static void elf_part__parse(struct elf_part *part, const struct locator *locator)
{
	if (!located__parse_elf(&part->file, &part->elf) && part->elf.type == ET_REL)
		elf_module__lay_out(&part->elf);
	part->elf.inflate_by_libelf = locator->inflate_by_libelf;
}

static bool elf_part__has_dwarf(const struct elf_part *part)
{
	return elf_file__section(&part->elf, ".debug_info");
}

static bool use_symtab_of(struct dso_elf *self, struct elf_part *part)
{
	struct elf_section *section = elf_file__section_of_type(&part->elf, SHT_SYMTAB);

	if (section)
		elf_symtab__init_lazily(&self->full, &part->elf, section);
	return section;
}

static bool use_mini_debuginfo(struct dso *dso)
{
	struct dso_elf *self = dso->priv;
	const struct elf_section *section = elf_file__section(&self->binary.elf, ".gnu_debugdata");
	struct located *file = &self->mini.file;

	if (!section ||
	    !decompress__all(elf_file__fetch(&self->binary.elf, section->raw), &file->inflated))
		return false;
	file->bytes = buf__span(&file->inflated);
	elf_part__parse(&self->mini, dso->locator);
	self->full_is_partial = true;
	return use_symtab_of(self, &self->mini);
}

void dso_elf__open(struct dso *dso)
{
	struct dso_elf *self = dso->priv;
	struct elf_file *elf = &self->binary.elf;

	elf_part__parse(&self->binary, dso->locator);
	elf_dynamic__restore_sections(elf);
	if ((!elf_part__has_dwarf(&self->binary) || !elf_file__section_of_type(elf, SHT_SYMTAB)) &&
	    locator__open_debug(dso->locator, &dso->id, elf, &self->debug.file))
		elf_part__parse(&self->debug, dso->locator);
	elf_symtab__init_lazily(&self->dynamic, elf, elf_file__section_of_type(elf, SHT_DYNSYM));
	if (!use_symtab_of(self, &self->debug) && !use_symtab_of(self, &self->binary) &&
	    !use_mini_debuginfo(dso))
		dso->status = elf->lost_sections ? DSO_UNREADABLE : DSO_STRIPPED;
	self->linker_folds = twins__linker_folds(elf) || twins__linker_folds(&self->debug.elf);
	self->full.labels_split = dso__traits(dso)->in_kernel;
	if (!dso__traits(dso)->in_kernel)
		go_table__init(&self->go, elf);
}

/* Opens what can still give names when the program is no ELF file or is not there. */
static void open_substitute(struct dso *dso)
{
	struct dso_elf *self = dso->priv;
	const struct elf_file known = { .build_id = dso->id.build_id };
	enum dso_status status = dso->status;

	if (status == DSO_UNREADABLE &&
	    locator__open_pack(dso->locator, &dso->id, &self->binary.file))
		return;
	if (known.build_id.size &&
	    locator__open_debug(dso->locator, &dso->id, &known, &self->binary.file)) {
		dso->status = DSO_OK;
		dso_elf__open(dso);
	}
	if (self->binary.elf.lacks_code)
		dso->status = status;
}

static void dso_elf__load(struct dso *dso)
{
	struct dso_elf *self = dso->priv = xcalloc(1, sizeof(*self));

	dso->status = locator__open_elf(dso->locator, &dso->id, &self->binary.file);
	if (dso->status == DSO_OK)
		dso_elf__open(dso);
	if (dso__traits(dso)->in_kernel)
		return;
	if (!self->binary.file.bytes.size)
		open_substitute(dso);
	else if (self->binary.elf.lacks_code)
		dso->status = DSO_MISSING;
	if (!self->binary.elf.lacks_code)
		self->pack = (struct elf_pack){ .bytes = self->binary.file.bytes,
						.source = self->binary.file.copy };
}

static void dso_elf__release(struct dso *dso)
{
	struct dso_elf *self = dso->priv;

	if (!self)
		return;
	vec__for_each(packed, &self->packed)
		dso__delete(*packed);
	vec__exit(&self->packed);
	elf_pack__exit(&self->pack);
	if (self->start)
		self->binary.file.copy = NULL;
	fde_finder__exit(&self->fdes);
	x86_sweep__exit(&self->sweep);
	u64map__exit(&self->twin_by_start);
	vec__exit(&self->twins);
	dwarf_scopes__delete(self->scopes);
	split_files__exit(&self->split);
	go_table__exit(&self->go);
	elf_got__exit(&self->got);
	elf_symtab__exit(&self->full);
	elf_symtab__exit(&self->dynamic);
	elf_part__exit(&self->mini);
	elf_part__exit(&self->dwz);
	elf_part__exit(&self->debug);
	elf_part__exit(&self->binary);
	free(self);
}

static bool to_address(const struct dso *dso, u64 offset, u64 *addr)
{
	const struct dso_elf *self = dso->priv;

	*addr = offset + (is_module(dso) ? MODULE_TEXT_ADDR : 0);
	if (dso__traits(dso)->in_kernel)
		return self->binary.elf.bytes.size;
	return elf_file__address_of(&self->binary.elf, offset - self->start, addr);
}

static u64 dso_elf__address(struct dso *dso, u64 offset)
{
	u64 addr;

	return !is_module(dso) && to_address(dso, offset, &addr) ? addr : offset;
}

static bool dso_elf__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	u64 addr;

	if (!to_address(dso, offset, &addr) || !dso_elf__name(dso, addr, symbol))
		return false;
	symbol->start += offset - addr;
	symbol->end += offset - addr;
	return true;
}

static struct elf_part *dwarf_part(struct dso_elf *self)
{
	return elf_part__has_dwarf(&self->binary) ? &self->binary : &self->debug;
}

static void open_dwz(struct dso *dso)
{
	struct dso_elf *self = dso->priv;
	const struct elf_part *part = dwarf_part(self);

	if (!self->dwz_tried &&
	    locator__open_dwz(dso->locator, &dso->id, &part->elf, part->file.path, &self->dwz.file))
		elf_part__parse(&self->dwz, dso->locator);
	self->dwz_tried = true;
}

struct dwarf_scopes *dso_elf__scopes(struct dso *dso)
{
	struct dso_elf *self = dso->priv;
	struct elf_part *part = dwarf_part(self);

	if (!self->scopes_tried && elf_part__has_dwarf(part) &&
	    (part->elf.type != ET_REL || elf_module__relocate_dwarf(&part->elf))) {
		open_dwz(dso);
		self->split = (struct split_files){ .locator = dso->locator,
						    .program = &dso->id,
						    .build_id = &self->binary.elf.build_id };
		self->scopes = dwarf_scopes__new(&part->elf, &self->dwz.elf, &self->split,
						 dso->locator->lines_by_libdw);
	}
	self->scopes_tried = true;
	return self->scopes;
}

static void dso_elf__prepare_lines(struct dso *dso)
{
	struct elf_part *part = dwarf_part(dso->priv);

	if (elf_part__has_dwarf(part))
		dwarf_scopes__inflate(&part->elf, &dso->lock);
}

static size_t dso_elf__find_lines(struct dso *dso, u64 offset, struct source_line *lines,
				  size_t max)
{
	struct dso_elf *self = dso->priv;
	size_t nr = 0;
	u64 addr;

	if (!to_address(dso, offset, &addr))
		return 0;
	if (dso_elf__scopes(dso)) {
		struct symbol symbol;
		bool may_be_twin = self->linker_folds && dso_elf__name(dso, addr, &symbol);

		nr = dwarf_scopes__find(self->scopes, addr, may_be_twin ? symbol.name : NULL, lines,
					max);
	}
	return nr ?: go_table__find_lines(&self->go, addr, lines, max);
}

/* Without section headers, the header is known by its segment and points at the table. */
static void find_cfi_by_segment(const struct elf_file *elf, struct dso_cfi *cfi)
{
	const u8 pcrel_sdata4 = 0x1b;

	vec__for_each(segment, &elf->segments) {
		struct span header;

		if (segment->type != PT_GNU_EH_FRAME)
			continue;
		header = elf_file__bytes_at(elf, segment->addr, SIZE_MAX);
		if (header.size < 8 || header.data[1] != pcrel_sdata4)
			continue;
		cfi->eh_frame_hdr = header;
		cfi->eh_frame_hdr_addr = segment->addr;
		cfi->eh_frame_addr = segment->addr + 4 + (s32)load_u32(header.data + 4, elf->swap);
		cfi->eh_frame = elf_file__bytes_at(elf, cfi->eh_frame_addr, SIZE_MAX);
	}
}

static void load_cfi(struct dso_elf *self)
{
	const struct elf_file *elf = &self->binary.elf, *debug = &self->debug.elf;
	const struct elf_section *table = elf_file__section(elf, ".eh_frame");
	const struct elf_section *header = elf_file__section(elf, ".eh_frame_hdr");
	struct dso_cfi *cfi = &self->cfi;

	*cfi = (struct dso_cfi){ .is_64bit = elf->is_64bit, .swap = elf->swap };
	if (header) {
		cfi->eh_frame_hdr = elf_file__fetch(elf, header->raw);
		cfi->eh_frame_hdr_addr = header->addr;
	}
	if (table) {
		cfi->eh_frame = elf_file__fetch(elf, table->raw);
		cfi->eh_frame_addr = table->addr;
	} else {
		find_cfi_by_segment(elf, cfi);
	}
	cfi->debug_frame = elf_file__data(elf, elf_file__section(elf, ".debug_frame"));
	if (!cfi->debug_frame.size)
		cfi->debug_frame = elf_file__data(debug, elf_file__section(debug, ".debug_frame"));
	self->cfi_tried = true;
}

struct dso_cfi dso_elf__cfi(struct dso_elf *self)
{
	if (!self->cfi_tried)
		load_cfi(self);
	return self->cfi;
}

static bool dso_elf__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi)
{
	*cfi = dso_elf__cfi(dso->priv);
	return (cfi->eh_frame.size || cfi->debug_frame.size) && to_address(dso, offset, &cfi->pc);
}

static bool dso_elf__find_go_frame(struct dso *dso, u64 offset, struct go_frame *frame)
{
	const struct dso_elf *self = dso->priv;
	u64 addr;

	return self->go.layout && to_address(dso, offset, &addr) &&
	       go_table__find_frame(&self->go, addr, frame);
}

static ssize_t dso_elf__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	const struct dso_elf *self = dso->priv;
	const struct elf_file *elf = &self->binary.elf;
	struct span bytes = { 0 };

	if ((!elf->bytes.size && !dso_elf__find_packed(dso, offset)) || elf->lacks_code)
		return -ENODATA;
	if (is_module(dso)) {
		vec__for_each(section, &elf->sections) {
			if (!bytes.size && section->flags & SHF_ALLOC)
				bytes = span__from(section->raw,
						   MODULE_TEXT_ADDR + offset - section->addr);
		}
	} else if (dso__traits(dso)->in_kernel) {
		bytes = elf_file__bytes_at(elf, offset, size);
	} else {
		bytes = span__from(self->binary.file.bytes, offset);
	}
	bytes = file_copy__fetch(self->binary.file.copy,
				 (struct span){ bytes.data, min(size, bytes.size) });
	if (bytes.size)
		memcpy(data, bytes.data, bytes.size);
	return bytes.size;
}

static u16 dso_elf__machine(struct dso *dso)
{
	const struct dso_elf *self = dso->priv;

	vec__for_each(packed, &self->packed) {
		if (*packed && !self->binary.elf.machine)
			return dso__machine(*packed);
	}
	return self->binary.elf.machine;
}

/* The files that 'inject --jit' writes hold one compiled function each. */
static enum lang dso_elf__lang(const struct dso *dso)
{
	if (dso__traits(dso)->in_kernel)
		return LANG_KERNEL;
	if (str__starts(dso->short_name, "jitted-") && str__ends(dso->short_name, ".so"))
		return LANG_JIT;
	return LANG_NATIVE;
}

static bool dso_elf__find_build_id(struct dso *dso, struct build_id *id)
{
	const struct dso_elf *self;

	dso__load(dso);
	self = dso->priv;
	if (!self->binary.elf.build_id.size)
		return false;
	*id = self->binary.elf.build_id;
	return true;
}

/* Takes over @member. Returns how many files it has put in @file: one, if @part is there. */
static size_t add_file(struct dso *dso, const struct located *part, char *member,
		       struct dso_file *file)
{
	struct span bytes = file_copy__fetch(part->copy, part->bytes);

	if (bytes.size)
		*file = (struct dso_file){ dso__intern(dso, member, strlen(member)), bytes };
	free(member);
	return bytes.size > 0;
}

static size_t add_debug_files(struct dso *dso, struct dso_file *files)
{
	struct dso_elf *self = dso->priv;
	const struct elf_part *parts[] = { &self->debug, &self->dwz };
	size_t nr = 0;

	open_dwz(dso);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		nr += add_file(dso, &parts[i]->file,
			       locator__debug_member(&dso->id, &parts[i]->elf.build_id),
			       &files[nr]);
	return nr;
}

static size_t dso_elf__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES])
{
	struct dso_elf *self = dso->priv;
	size_t nr;

	/* Some other kind of file, in which no library has turned up. */
	if (!self->binary.elf.bytes.size && !self->packed.nr)
		return 0;
	nr = add_file(dso, &self->binary.file, locator__elf_member(&dso->id), files);
	return nr + add_debug_files(dso, &files[nr]);
}

static size_t dso_elf__files_at(struct dso *dso, u64 offset, struct dso_file files[DSO_MAX_FILES])
{
	struct dso_elf *self = dso->priv;
	size_t nr = self->start ? add_debug_files(dso, files) : 0;
	const struct split_file *split = NULL;
	u64 addr;

	/* Split DWARF cannot do without this section, and most other files are spared the work. */
	if (elf_file__section(&dwarf_part(self)->elf, ".debug_addr") &&
	    to_address(dso, offset, &addr) && dso_elf__scopes(dso))
		split = dwarf_scopes__split_file(self->scopes, addr);
	if (split)
		files[nr++] = (struct dso_file){ split->member, split->file.bytes };
	return nr;
}

static size_t elf_part__weight(const struct elf_part *part)
{
	return located__weight(&part->file) + elf_file__weight(&part->elf);
}

static size_t dso_elf__weight(struct dso *dso)
{
	const struct dso_elf *self = dso->priv;
	size_t weight = self->start ? 0 : elf_part__weight(&self->binary);

	vec__for_each(packed, &self->packed)
		weight += dso__weight(*packed);
	return weight + sizeof(*self) + elf_part__weight(&self->debug) +
	       elf_part__weight(&self->dwz) + elf_part__weight(&self->mini) +
	       split_files__weight(&self->split) + elf_symtab__weight(&self->full) +
	       elf_symtab__weight(&self->dynamic) + dwarf_scopes__weight(self->scopes) +
	       fde_finder__weight(&self->fdes) + go_image__weight(&self->go.image) +
	       x86_sweep__weight(&self->sweep);
}

static bool elf_part__is_in_bundle(const struct elf_part *part)
{
	return part->file.bytes.size && !part->file.path;
}

static bool dso_elf__outlasts_recording(struct dso *dso)
{
	const struct dso_elf *self = dso->priv;

	vec__for_each(packed, &self->packed) {
		if (*packed && !dso_elf__outlasts_recording(*packed))
			return false;
	}
	return (self->start || !elf_part__is_in_bundle(&self->binary)) &&
	       !elf_part__is_in_bundle(&self->debug) && !elf_part__is_in_bundle(&self->dwz) &&
	       !split_files__are_in_bundle(&self->split);
}

static bool dso_elf__can_stand_for(struct dso *dso, const struct dso *fresh)
{
	const struct dso_elf *self = dso->priv;

	/* An id with neither stands for whatever is at its path now. */
	if (!fresh->id.inode && !fresh->id.build_id.size &&
	    !located__is_at(&self->binary.file, fresh->id.root, fresh->id.path))
		return false;
	return located__is_unchanged(&self->binary.file) &&
	       located__is_unchanged(&self->debug.file) && located__is_unchanged(&self->dwz.file);
}

/* The three backends have the same functions, which go by the traits where they differ. */
/* clang-format off */
#define ELF_FUNCTIONS					\
	.lang = dso_elf__lang,				\
	.find_build_id = dso_elf__find_build_id,	\
	.load = dso_elf__load,				\
	.find_symbol = dso_elf__find_symbol,		\
	.find_lines = dso_elf__find_lines,		\
	.prepare_lines = dso_elf__prepare_lines,		\
	.find_cfi = dso_elf__find_cfi,			\
	.find_go_frame = dso_elf__find_go_frame,	\
	.read = dso_elf__read,				\
	.address = dso_elf__address,			\
	.machine = dso_elf__machine,			\
	.find_referent = dso_elf__find_referent,	\
	.explain_no_code = dso__explain_missing_file,	\
	.files = dso_elf__files,			\
	.files_at = dso_elf__files_at,			\
	.weight = dso_elf__weight,			\
	.outlasts_recording = dso_elf__outlasts_recording,\
	.can_stand_for = dso_elf__can_stand_for,	\
	.release = dso_elf__release
/* clang-format on */

struct dso *dso_elf__new(const struct dso_id *id, struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .mapped_from_file = true, .symbols_nest = true },
		.find_packed = dso_elf__find_packed,
		ELF_FUNCTIONS,
	};

	return dso__new(id, &ops, locator);
}

struct dso *dso_elf__new_vmlinux(const struct dso_id *id, struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .in_kernel = true },
		ELF_FUNCTIONS,
	};

	return dso__new(id, &ops, locator);
}

struct dso *dso_elf__new_module(const struct dso_id *id, struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .in_kernel = true, .unloadable = true },
		ELF_FUNCTIONS,
	};

	return dso__new(id, &ops, locator);
}

/* Loads @dso, unless it has another backend, for which it returns NULL. */
static struct dso_elf *dso__loaded_elf(struct dso *dso)
{
	if (dso->ops->load != dso_elf__load)
		return NULL;
	dso__load(dso);
	return dso->priv;
}

bool dso_elf__symbol_address(struct dso *dso, const char *name, u64 *addr)
{
	struct dso_elf *self = dso__loaded_elf(dso);

	if (!self)
		return false;
	pthread_mutex_lock(&dso->lock);
	elf_symtab__read_all(&self->full);
	elf_symtab__read_all(&self->dynamic);
	pthread_mutex_unlock(&dso->lock);
	return elf_symtab__address_of(&self->full, name, addr) ||
	       elf_symtab__address_of(&self->dynamic, name, addr);
}

bool dso_elf__mentions(struct dso *dso, const char *text, size_t *names_size)
{
	struct dso_elf *self = dso__loaded_elf(dso);
	bool is_found;

	*names_size = 0;
	if (!self)
		return false;
	pthread_mutex_lock(&dso->lock);
	is_found = elf_symtab__mentions(&self->full, text);
	is_found |= elf_symtab__mentions(&self->dynamic, text);
	*names_size = self->full.names.size + self->dynamic.names.size;
	pthread_mutex_unlock(&dso->lock);
	return is_found;
}

void dso_elf__list_symbols(struct dso *dso, void (*take)(void *ctx, const char *name), void *ctx)
{
	struct dso_elf *self = dso__loaded_elf(dso);

	if (!self)
		return;
	pthread_mutex_lock(&dso->lock);
	for (size_t i = 1; i < self->full.nr; i++)
		take(ctx, elf_symtab__name_at(&self->full, i));
	for (size_t i = 1; i < self->dynamic.nr; i++)
		take(ctx, elf_symtab__name_at(&self->dynamic, i));
	pthread_mutex_unlock(&dso->lock);
}
