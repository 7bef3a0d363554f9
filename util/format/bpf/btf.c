// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/btf.h"

#include "format/kernel-abi.h"

struct btf_sections btf_sections__find(struct span blob)
{
	struct cursor types = cursor__make(blob.data, blob.size, false), strings = types;
	struct btf_header header;

	if (blob.size < sizeof(header))
		return (struct btf_sections){ 0 };
	memcpy(&header, blob.data, sizeof(header));
	if (header.magic != BTF_MAGIC)
		return (struct btf_sections){ 0 };
	cursor__take(&types, (u64)header.hdr_len + header.type_off);
	cursor__take(&strings, (u64)header.hdr_len + header.str_off);
	return (struct btf_sections){ cursor__sub(&types, header.type_len),
				      { strings.pos, cursor__left(&strings) } };
}

/* How many words follow the three that every type has. */
static size_t extra_words(u32 info)
{
	/* Once, and for each member. */
	static const u8 once[32] = { [BTF_KIND_INT] = 1,
				     [BTF_KIND_ARRAY] = 3,
				     [BTF_KIND_VAR] = 1,
				     [BTF_KIND_DECL_TAG] = 1 };
	static const u8 each[32] = {
		[BTF_KIND_STRUCT] = 3,	   [BTF_KIND_UNION] = 3,   [BTF_KIND_ENUM] = 2,
		[BTF_KIND_FUNC_PROTO] = 2, [BTF_KIND_DATASEC] = 3, [BTF_KIND_ENUM64] = 3
	};

	return once[BTF_INFO_KIND(info)] + each[BTF_INFO_KIND(info)] * BTF_INFO_VLEN(info);
}

bool btf_sections__next_type(struct btf_sections *sections, struct span *type)
{
	struct cursor *types = &sections->types;
	u32 info;

	if (cursor__left(types) < sizeof(struct btf_type))
		return false;
	info = load_u32(types->pos + offsetof(struct btf_type, info), false);
	type->size = sizeof(struct btf_type) + extra_words(info) * sizeof(u32);
	type->data = cursor__take(types, type->size);
	return type->data;
}

const char *btf_sections__string(const struct btf_sections *sections, u32 offset)
{
	struct cursor cur = cursor__make(sections->strings.data, sections->strings.size, false);

	cursor__take(&cur, offset);
	return cursor__str(&cur);
}
