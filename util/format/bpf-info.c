// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf-info.h"

#include <linux/btf.h>

#include "base/cursor.h"

#define FIELD(name) offsetof(struct bpf_prog_info, name)
/* perf refuses an info larger than its own, and every perf knows this much. */
#define STORED_INFO_SIZE FIELD(run_time_ns)

/* Where an array's pointer and count are, and its item size or else where that is. */
static const struct array_layout {
	size_t pointer, count, size, size_field;
} layouts[NR_BPF_ARRAYS] = {
	{ FIELD(jited_prog_insns), FIELD(jited_prog_len), 1, 0 },
	{ FIELD(xlated_prog_insns), FIELD(xlated_prog_len), 1, 0 },
	{ FIELD(map_ids), FIELD(nr_map_ids), sizeof(u32), 0 },
	{ FIELD(jited_ksyms), FIELD(nr_jited_ksyms), sizeof(u64), 0 },
	{ FIELD(jited_func_lens), FIELD(nr_jited_func_lens), sizeof(u32), 0 },
	{ FIELD(func_info), FIELD(nr_func_info), 0, FIELD(func_info_rec_size) },
	{ FIELD(line_info), FIELD(nr_line_info), 0, FIELD(line_info_rec_size) },
	{ FIELD(jited_line_info), FIELD(nr_jited_line_info), 0, FIELD(jited_line_info_rec_size) },
	{ FIELD(prog_tags), FIELD(nr_prog_tags), BPF_TAG_SIZE, 0 },
};

static u64 array_size(const struct bpf_prog_info *info, const struct array_layout *layout)
{
	const u8 *fields = (const u8 *)info;

	return (u64)load_u32(fields + layout->count, false) *
	       (layout->size ?: load_u32(fields + layout->size_field, false));
}

struct bpf_program_info *bpf_program_info__new(const struct bpf_prog_info *counts, u64 arrays)
{
	struct bpf_program_info head = { .arrays = arrays }, *program;
	const u8 *from = (const u8 *)counts;
	u8 *to = (u8 *)&head.info;

	for (int i = 0; i < NR_BPF_ARRAYS; i++) {
		u64 offset = head.size;

		if (!(arrays & BIT(i)))
			continue;
		memcpy(to + layouts[i].pointer, &offset, sizeof(offset));
		memcpy(to + layouts[i].count, from + layouts[i].count, sizeof(u32));
		if (!layouts[i].size)
			memcpy(to + layouts[i].size_field, from + layouts[i].size_field,
			       sizeof(u32));
		head.size += round_up(array_size(counts, &layouts[i]), 8);
	}
	program = xcalloc(1, sizeof(head) + head.size);
	*program = head;
	return program;
}

void bpf_program_info__rebase(struct bpf_program_info *program, u64 delta)
{
	for (int i = 0; i < NR_BPF_ARRAYS; i++) {
		u8 *field = (u8 *)&program->info + layouts[i].pointer;
		u64 pointer = load_u64(field, false) + delta;

		if (program->arrays & BIT(i))
			memcpy(field, &pointer, sizeof(pointer));
	}
}

struct span bpf_program_info__array(const struct bpf_program_info *program, enum bpf_array array)
{
	u64 offset = load_u64((const u8 *)&program->info + layouts[array].pointer, false);
	u64 size = array_size(&program->info, &layouts[array]);

	if (!(program->arrays & BIT(array)) || offset > program->size ||
	    size > program->size - offset)
		return (struct span){ 0 };
	return (struct span){ program->data + offset, size };
}

const char *bpf_btf_blob__type_name(const struct bpf_btf_blob *btf, u32 type_id)
{
	/* The words that follow a type of each kind: once, and for each of its members. */
	static const u8 once[32] = { [BTF_KIND_INT] = 1,
				     [BTF_KIND_ARRAY] = 3,
				     [BTF_KIND_VAR] = 1,
				     [BTF_KIND_DECL_TAG] = 1 };
	static const u8 each[32] = {
		[BTF_KIND_STRUCT] = 3,	   [BTF_KIND_UNION] = 3,   [BTF_KIND_ENUM] = 2,
		[BTF_KIND_FUNC_PROTO] = 2, [BTF_KIND_DATASEC] = 3, [BTF_KIND_ENUM64] = 3
	};
	struct cursor types, strings;
	struct btf_header header;
	const char *name;
	u32 name_offset = 0;

	if (!btf || btf->size < sizeof(header))
		return NULL;
	memcpy(&header, btf->data, sizeof(header));
	types = strings = cursor__make(btf->data, btf->size, false);
	cursor__take(&types, (u64)header.hdr_len + header.type_off);
	types = cursor__sub(&types, header.type_len);
	for (u32 id = 0; id < type_id && !types.overrun; id++) {
		u32 info;

		name_offset = cursor__u32(&types);
		info = cursor__u32(&types);
		cursor__take_array(&types,
				   1 + once[BTF_INFO_KIND(info)] +
					   each[BTF_INFO_KIND(info)] * BTF_INFO_VLEN(info),
				   sizeof(u32));
	}
	cursor__take(&strings, (u64)header.hdr_len + header.str_off + name_offset);
	name = cursor__str(&strings);
	return header.magic == BTF_MAGIC && !types.overrun && *name ? name : NULL;
}

void bpf_store__init(struct bpf_store *store)
{
	*store = (struct bpf_store){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

static void bpf_index__exit(struct bpf_index *index)
{
	vec__for_each(item, &index->items)
		free(*item);
	vec__exit(&index->items);
	u64map__exit(&index->by_id);
}

void bpf_store__exit(struct bpf_store *store)
{
	bpf_index__exit(&store->programs);
	bpf_index__exit(&store->btfs);
	pthread_mutex_destroy(&store->lock);
}

static bool bpf_store__insert(struct bpf_store *store, struct bpf_index *index, u32 id, void *item)
{
	u32 *slot;
	bool fresh;

	pthread_mutex_lock(&store->lock);
	slot = u64map__slot(&index->by_id, id);
	fresh = *slot == NO_ID;
	if (fresh) {
		*slot = index->items.nr;
		vec__push(&index->items, item);
	} else {
		free(item);
	}
	pthread_mutex_unlock(&store->lock);
	return fresh;
}

static void *bpf_store__get(struct bpf_store *store, const struct bpf_index *index, size_t key,
			    bool is_id)
{
	void *item;

	pthread_mutex_lock(&store->lock);
	if (is_id)
		key = u64map__get(&index->by_id, key);
	item = key < index->items.nr ? index->items.items[key] : NULL;
	pthread_mutex_unlock(&store->lock);
	return item;
}

bool bpf_store__insert_program(struct bpf_store *store, struct bpf_program_info *program)
{
	return bpf_store__insert(store, &store->programs, program->info.id, program);
}

bool bpf_store__insert_btf(struct bpf_store *store, struct bpf_btf_blob *btf)
{
	return bpf_store__insert(store, &store->btfs, btf->id, btf);
}

const struct bpf_program_info *bpf_store__program(struct bpf_store *store, u32 id)
{
	return bpf_store__get(store, &store->programs, id, true);
}

const struct bpf_btf_blob *bpf_store__btf(struct bpf_store *store, u32 id)
{
	return bpf_store__get(store, &store->btfs, id, true);
}

const struct bpf_program_info *bpf_store__program_at(struct bpf_store *store, size_t index)
{
	return bpf_store__get(store, &store->programs, index, false);
}

const struct bpf_btf_blob *bpf_store__btf_at(struct bpf_store *store, size_t index)
{
	return bpf_store__get(store, &store->btfs, index, false);
}

int bpf_store__decode_programs(struct bpf_store *store, struct span feature, bool swap)
{
	struct cursor cur = cursor__make(feature.data, feature.size, swap);

	if (swap)
		return -EOPNOTSUPP;
	for (u32 count = cursor__u32(&cur); count; count--) {
		u32 info_size = cursor__u32(&cur), size = cursor__u32(&cur);
		u64 arrays = cursor__u64(&cur);
		const u8 *info = cursor__take(&cur, info_size), *data = cursor__take(&cur, size);
		struct bpf_program_info *program;

		if (cur.overrun)
			break;
		program = xcalloc(1, sizeof(*program) + size);
		memcpy(&program->info, info, min(info_size, sizeof(program->info)));
		memcpy(program->data, data, size);
		program->arrays = arrays;
		program->size = size;
		bpf_store__insert_program(store, program);
	}
	return cur.overrun ? -EINVAL : 0;
}

int bpf_store__decode_btfs(struct bpf_store *store, struct span feature, bool swap)
{
	struct cursor cur = cursor__make(feature.data, feature.size, swap);

	if (swap)
		return -EOPNOTSUPP;
	for (u32 count = cursor__u32(&cur); count; count--) {
		u32 id = cursor__u32(&cur), size = cursor__u32(&cur);
		const u8 *data = cursor__take(&cur, size);
		struct bpf_btf_blob *btf;

		if (cur.overrun)
			break;
		btf = xmalloc(sizeof(*btf) + size);
		*btf = (struct bpf_btf_blob){ id, size };
		memcpy(btf->data, data, size);
		bpf_store__insert_btf(store, btf);
	}
	return cur.overrun ? -EINVAL : 0;
}

void bpf_program_info__encode(const struct bpf_program_info *program, struct buf *out)
{
	buf__u32(out, STORED_INFO_SIZE);
	buf__u32(out, program->size);
	buf__u64(out, program->arrays);
	buf__add(out, &program->info, STORED_INFO_SIZE);
	buf__add(out, program->data, program->size);
}

void bpf_btf_blob__encode(const struct bpf_btf_blob *btf, struct buf *out)
{
	buf__u32(out, btf->id);
	buf__u32(out, btf->size);
	buf__add(out, btf->data, btf->size);
}
