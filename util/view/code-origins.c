// SPDX-License-Identifier: GPL-2.0-only
#include "view/code-origins.h"

#include "object/dso/dso-jitdump.h"

void code_origins__init(struct code_origins *origins, const struct machine *machine)
{
	*origins = (struct code_origins){
		.machine = machine,
		.nr_jits = machine->jits.nr,
		.birth_by_load = xcalloc(machine->jits.nr, sizeof(*origins->birth_by_load)),
	};
	for (size_t i = 0; i < machine->jits.nr; i++)
		*u64map__slot(&origins->jit_by_dso, machine->jits.items[i].dso_id) = i;
	vec__for_each(mapping, &machine->spaces.items[HOST_KERNEL_SPACE].mappings)
		*u64map__slot(&origins->moment_by_dso, mapping->dso) = mapping->moment;
}

void code_origins__exit(struct code_origins *origins)
{
	for (size_t i = 0; i < origins->nr_jits; i++)
		free(origins->birth_by_load[i]);
	free(origins->birth_by_load);
	u64map__exit(&origins->jit_by_dso);
	u64map__exit(&origins->moment_by_dso);
}

/* The load that starts at @offset, or NO_ID. Offsets ascend with the loads. */
static u32 jit__find_load(const struct jit *jit, u64 offset)
{
	size_t low = 0, high = jit->births.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		u64 start = dso_jitdump__offset(jit->dso, middle);

		if (start == offset)
			return middle;
		if (start < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return NO_ID;
}

/* To be freed. */
static u32 *jit__births_by_load(const struct jit *jit)
{
	u32 *births = xcalloc(jit->births.nr, sizeof(*births));

	for (size_t i = 0; i < jit->births.nr; i++)
		births[jit->births.items[i].value] = i;
	return births;
}

void code_origins__find_jit(struct code_origins *origins, u32 dso, u64 offset, u32 *space,
			    u64 *time)
{
	u32 index = u64map__get(&origins->jit_by_dso, dso), load;
	const struct jit *jit;

	if (index == NO_ID)
		return;
	jit = &origins->machine->jits.items[index];
	*space = jit->space;
	load = jit__find_load(jit, offset);
	if (load == NO_ID)
		return;
	if (!origins->birth_by_load[index])
		origins->birth_by_load[index] = jit__births_by_load(jit);
	*time = jit->births.items[origins->birth_by_load[index][load]].key;
}

void code_origins__find_loaded(const struct code_origins *origins, u32 dso, u32 *moment)
{
	u32 found = u64map__get(&origins->moment_by_dso, dso);

	if (found != NO_ID)
		*moment = found;
}
