// SPDX-License-Identifier: GPL-2.0-only
/* The libraries that are mapped from inside another file. Each goes by that file's offsets. */
#include "base/str.h"
#include "object/dso/dso-elf-state.h"

/* It gets a path beside the pack, since that is where its debug files would be. */
static struct dso *open_packed(struct dso *dso, u64 start)
{
	const struct elf_pack *pack = &((struct dso_elf *)dso->priv)->pack;
	const char *outer = dso->id.path;
	__autofree char *name = elf_pack__name(pack, start);
	__autofree char *path = name ? xasprintf("%.*s%s", (int)(str__basename(outer) - outer),
						 outer, str__basename(name)) :
				       xasprintf("%.*s@0x%" PRIx64,
						 (int)str__undeleted_length(outer), outer, start);
	struct dso *packed =
		dso_elf__new(&(struct dso_id){ .path = path, .root = dso->id.root }, dso->locator);
	struct dso_elf *self = packed->priv = xcalloc(1, sizeof(*self));

	self->start = start;
	self->binary.file =
		(struct located){ .bytes = span__from(pack->bytes, start), .copy = pack->source };
	dso_elf__open(packed);
	packed->loaded = true;
	return packed;
}

struct dso *dso_elf__find_packed(struct dso *dso, u64 offset)
{
	struct dso_elf *self = dso->priv;
	struct dso **packed;
	u32 index;
	u64 addr;

	if (!self->pack.bytes.size || elf_file__address_of(&self->binary.elf, offset, &addr))
		return NULL;
	index = elf_pack__find(&self->pack, offset);
	if (index == NO_ID)
		return NULL;
	while (self->packed.nr <= index)
		vec__push(&self->packed, NULL);
	packed = &self->packed.items[index];
	if (*packed)
		return *packed;
	*packed = open_packed(dso, self->pack.files.items[index].start);
	if (!self->binary.elf.bytes.size && dso->status != DSO_STRIPPED)
		dso->status = (*packed)->status;
	return *packed;
}
