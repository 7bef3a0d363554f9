// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso-bpf.h"

struct bpf_dso {
	u64 addr, size;
};

static bool bpf_dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	const struct bpf_dso *bpf = dso->priv;

	*symbol = (struct symbol){ 0, bpf->size, dso->id.path };
	return offset < bpf->size;
}

static u64 bpf_dso__address(struct dso *dso, u64 offset)
{
	return ((const struct bpf_dso *)dso->priv)->addr + offset;
}

struct dso *dso_bpf__new(const char *name, u64 addr, u64 size, struct locator *locator)
{
	static const struct dso_ops ops = {
		.find_symbol = bpf_dso__find_symbol,
		.address = bpf_dso__address,
	};
	struct dso *dso = dso__new(DSO_BPF, &(struct dso_id){ .path = name }, &ops, locator);

	dso->priv =
		arena__memdup(&dso->arena, &(struct bpf_dso){ addr, size }, sizeof(struct bpf_dso));
	return dso;
}
