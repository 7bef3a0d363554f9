// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/bpf-info.h"

#include "base/cursor.h"
#include "format/bpf/btf.h"
#include "format/writer.h"

#define FIELD(name) offsetof(struct bpf_prog_info, name)
/* In one program; the kernel allows a quarter of this. */
#define MAX_FUNCTIONS 1024

/* perf refuses an info larger than its own, and every perf knows this much. */
#define STORED_INFO_SIZE FIELD(run_time_ns)

/* Where an array's pointer and count are, and its item size or else where that is. */
static const struct array_layout {
	size_t pointer, count, size, size_field;
} layouts[NR_BPF_ARRAYS] = {
	{ .pointer = FIELD(jited_prog_insns), .count = FIELD(jited_prog_len), .size = 1 },
	{ .pointer = FIELD(xlated_prog_insns), .count = FIELD(xlated_prog_len), .size = 1 },
	{ .pointer = FIELD(map_ids), .count = FIELD(nr_map_ids), .size = sizeof(u32) },
	{ .pointer = FIELD(jited_ksyms), .count = FIELD(nr_jited_ksyms), .size = sizeof(u64) },
	{ .pointer = FIELD(jited_func_lens),
	  .count = FIELD(nr_jited_func_lens),
	  .size = sizeof(u32) },
	{ .pointer = FIELD(func_info),
	  .count = FIELD(nr_func_info),
	  .size_field = FIELD(func_info_rec_size) },
	{ .pointer = FIELD(line_info),
	  .count = FIELD(nr_line_info),
	  .size_field = FIELD(line_info_rec_size) },
	{ .pointer = FIELD(jited_line_info),
	  .count = FIELD(nr_jited_line_info),
	  .size_field = FIELD(jited_line_info_rec_size) },
	{ .pointer = FIELD(prog_tags), .count = FIELD(nr_prog_tags), .size = BPF_TAG_SIZE },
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

static struct btf_sections bpf_btf_blob__sections(const struct bpf_btf_blob *btf)
{
	return btf_sections__find(btf ? (struct span){ btf->data, btf->size } : (struct span){ 0 });
}

const char *bpf_btf_blob__type_name(const struct bpf_btf_blob *btf, u32 type_id)
{
	struct btf_sections sections = bpf_btf_blob__sections(btf);
	struct span type;

	for (u32 id = 1; id <= type_id && btf_sections__next_type(&sections, &type); id++) {
		if (id == type_id) {
			const char *name =
				btf_sections__string(&sections, load_u32(type.data, false));

			return *name ? name : NULL;
		}
	}
	return NULL;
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

void bpf_btf__encode(u32 id, struct span btf, struct buf *out)
{
	buf__u32(out, id);
	buf__u32(out, btf.size);
	buf__add(out, btf.data, btf.size);
}

/* Appends the feature's entry @index, if there is one. */
static bool bpf_store__encode(struct bpf_store *store, unsigned int bit, size_t index,
			      struct buf *out)
{
	const struct bpf_program_info *program = bpf_store__program_at(store, index);
	const struct bpf_btf_blob *btf = bpf_store__btf_at(store, index);
	size_t before = out->len;

	if (bit == FEATURE_BPF_PROG_INFO && program)
		bpf_program_info__encode(program, out);
	else if (bit == FEATURE_BPF_BTF && btf)
		bpf_btf__encode(btf->id, (struct span){ btf->data, btf->size }, out);
	return out->len > before;
}

/* A pipe gets each entry as a feature of its own, since a record holds so little. */
static void bpf_store__write_feature(struct bpf_store *store, struct writer *writer,
				     unsigned int bit)
{
	u32 limit = writer->options.pipe ? 1 : UINT32_MAX, count;
	struct buf out = { 0 };
	size_t next = 0;

	do {
		out.len = 0;
		buf__u32(&out, 0);
		for (count = 0; count < limit && bpf_store__encode(store, bit, next, &out); count++)
			next++;
		memcpy(out.data, &count, sizeof(count));
		if (count)
			writer__add_feature(writer, bit, buf__span(&out));
		writer__send_features(writer);
	} while (count == limit);
	buf__exit(&out);
}

void bpf_store__write(struct bpf_store *store, struct writer *writer)
{
	bpf_store__write_feature(store, writer, FEATURE_BPF_PROG_INFO);
	bpf_store__write_feature(store, writer, FEATURE_BPF_BTF);
}

bool bpf_store__function(struct bpf_store *store, const struct bpf_program_info *program, u32 index,
			 struct bpf_function *function)
{
	struct span addresses = bpf_program_info__array(program, BPF_ARRAY_JITED_KSYMS);
	struct span sizes = bpf_program_info__array(program, BPF_ARRAY_JITED_FUNC_LENS);
	struct span tags = bpf_program_info__array(program, BPF_ARRAY_PROG_TAGS);
	struct span code = bpf_program_info__array(program, BPF_ARRAY_JITED_INSNS);
	u64 start = 0;

	if (!addresses.data || !sizes.data || !tags.data || index >= MAX_FUNCTIONS ||
	    index >= addresses.size / 8 || index >= sizes.size / 4 ||
	    index >= tags.size / BPF_TAG_SIZE)
		return false;
	*function = (struct bpf_function){
		.program = program,
		.btf = bpf_store__btf(store, program->info.btf_id),
		.index = index,
		.size = load_u32(sizes.data + 4 * index, false),
		.addr = load_u64(addresses.data + 8 * index, false),
		.tag = load_u64(tags.data + BPF_TAG_SIZE * index, !HOST_BIG_ENDIAN),
	};
	for (u32 i = 0; i < index; i++)
		start += load_u32(sizes.data + 4 * i, false);
	if (code.size && start + function->size <= code.size)
		function->code = (struct span){ code.data + start, function->size };
	return true;
}

void bpf_function__add_name(const struct bpf_function *function, struct buf *out)
{
	const struct bpf_prog_info *info = &function->program->info;
	struct span types = bpf_program_info__array(function->program, BPF_ARRAY_FUNC_INFO);
	u64 at = (u64)function->index * info->func_info_rec_size +
		 offsetof(struct bpf_func_info, type_id);
	const char *name =
		types.data && at + 4 <= types.size ?
			bpf_btf_blob__type_name(function->btf, load_u32(types.data + at, false)) :
			NULL;

	buf__printf(out, "bpf_prog_%016" PRIx64, function->tag);
	if (name || function->index)
		buf__printf(out, "_%.400s", name ?: "F");
	else if (*info->name)
		buf__printf(out, "_%.*s", (int)sizeof(info->name), info->name);
}

bool bpf_function__line(const struct bpf_function *function, u64 offset, struct bpf_line *line)
{
	const struct bpf_prog_info *info = &function->program->info;
	struct span lines = bpf_program_info__array(function->program, BPF_ARRAY_LINE_INFO);
	struct span addresses =
		bpf_program_info__array(function->program, BPF_ARRAY_JITED_LINE_INFO);
	struct btf_sections btf = bpf_btf_blob__sections(function->btf);
	struct bpf_line_info found;
	u64 best = 0;
	bool any = false;

	if (!function->btf || info->line_info_rec_size < sizeof(found) ||
	    info->jited_line_info_rec_size < sizeof(u64))
		return false;
	for (size_t i = 0; i < lines.size / info->line_info_rec_size &&
			   i < addresses.size / info->jited_line_info_rec_size;
	     i++) {
		u64 start = load_u64(addresses.data + i * info->jited_line_info_rec_size, false) -
			    function->addr;
		struct bpf_line_info entry;

		if (start > offset || start < best)
			continue;
		memcpy(&entry, lines.data + i * info->line_info_rec_size, sizeof(entry));
		/* What the compiler made up has line 0, and stays with the line before it. */
		if (BPF_LINE_INFO_LINE_NUM(entry.line_col)) {
			found = entry;
			best = start;
			any = true;
		}
	}
	if (any)
		*line = (struct bpf_line){ .file = btf_sections__string(&btf, found.file_name_off),
					   .text = btf_sections__string(&btf, found.line_off),
					   .number = BPF_LINE_INFO_LINE_NUM(found.line_col) };
	return any;
}
