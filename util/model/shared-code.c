// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code that the slices of a series have in common. Each slice has its own processes, and its
 * own bundle to name their code by. What is the same in several is still one dso, so that it is
 * read once, and has one row and one listing.
 */
#include "model/machine-internal.h"

#include "object/checksum.h"
#include "object/dso/dso-jitdump.h"

/* Finds the copy of a file in a bundle, or else its checksum. */
static bool bundle__find_evidence(const struct bundle *bundle, const struct dso_id *id,
				  struct span *evidence)
{
	__autofree char *copy = locator__elf_member(id);
	__autofree char *checksum = xasprintf(CHECKSUM_MEMBER_FORMAT, id->path);

	return bundle__find(bundle, copy, evidence) || bundle__find(bundle, checksum, evidence);
}

/* A slice keeps only the files that have samples in it, so a later one may know more. */
bool machine__share_file(struct machine *machine, u32 index, const struct dso_id *id)
{
	struct dso *dso = machine->dsos.items[index];
	struct span old, new;

	if (dso->locator == machine->locator || !u64map__add(&machine->shared_files, index) ||
	    !bundle__find_evidence(machine->locator->bundle, id, &new))
		return true;
	if (!bundle__find_evidence(dso->locator->bundle, &dso->id, &old)) {
		dso->locator = machine->locator;
		dso->id.mapped_at = id->mapped_at;
		return true;
	}
	/* Without a build-id, it may have been written over in between. */
	return id->build_id.size ||
	       (old.size == new.size && (!old.size || !memcmp(old.data, new.data, old.size)));
}

void machine__share_kernel(struct machine *machine, u32 index)
{
	struct dso *dso = machine->dsos.items[index];
	struct span unused;

	if (!bundle__find(dso->locator->bundle, "kallsyms", &unused) &&
	    bundle__find(machine->locator->bundle, "kallsyms", &unused))
		dso->locator = machine->locator;
}

u64 machine__identify_jit_file(const struct machine *machine, const struct space *space,
			       const char *member)
{
	u64 process = hash_pair(space->pid, space->born.time);
	struct span copy;

	if (!bundle__find(machine->locator->bundle, member, &copy))
		return process;
	return hash_pair(process, hash_bytes(copy.data, copy.size));
}

/* All that decides what a load is called, and what is shown for it. */
static u64 jit__identify_load(const struct jit *jit, const struct jit_load *load)
{
	const struct jitdump *dump = dso_jitdump__dump(jit->dso);
	struct jit_function function = jitdump__function(dump, load);
	u64 hash = hash_pair(hash_pair(load->addr, load->time), id_pair(load->size, !load->unwind));

	hash = hash_pair(hash, hash_bytes(function.name, strlen(function.name)));
	if (function.code.size)
		hash = hash_pair(hash, hash_bytes(function.code.data, function.code.size));
	if (load->debug) {
		struct cursor lines = jitdump__record(dump, load->debug);

		hash = hash_pair(hash + dso_jitdump__line_bias(jit->dso),
				 hash_bytes(lines.pos, cursor__left(&lines)));
	}
	return hash;
}

void machine__find_originals(struct machine *machine)
{
	VEC(struct jit_original) originals = { 0 };
	struct u64map by_identity = { 0 };

	vec__for_each(jit, &machine->jits) {
		const struct jitdump *dump = dso_jitdump__dump(jit->dso);
		const char *path = jit->dso->id.path;
		u64 file = hash_pair(machine->spaces.items[jit->space].pid,
				     hash_bytes(path, strlen(path)));

		jit->originals = xcalloc(dump->loads.nr, sizeof(*jit->originals));
		for (u32 i = 0; i < dump->loads.nr; i++) {
			u64 identity =
				hash_pair(file, jit__identify_load(jit, &dump->loads.items[i]));
			u32 *index = u64map__slot(&by_identity, identity);

			if (*index >= originals.nr) {
				*index = originals.nr;
				vec__push(&originals,
					  (struct jit_original){ dso_jitdump__offset(jit->dso, i),
								 jit->dso_id });
			}
			jit->originals[i] = originals.items[*index];
		}
	}
	u64map__exit(&by_identity);
	vec__exit(&originals);
}
