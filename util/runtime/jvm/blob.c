// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/jvm.h"

#include "base/sort.h"
#include "base/str.h"
#include "runtime/jvm/nmethod.h"

#define MAX_HEADER_SIZE 1024
#define MAX_BLOB_NAME	64
#define MAX_FRAME_WORDS (1 << 17)
#define FREE_SEGMENT	0xff
#define MAX_HOPS	4096

static void jvm_blob__delete(struct known_code *known)
{
	struct jvm_blob *blob = container_of(known, struct jvm_blob, known);

	vec__exit(&blob->described);
	vec__exit(&blob->partial);
	free(blob);
}

static const struct jvm_code_heap *jvm__code_heap(const struct jvm *jvm, u64 pc)
{
	for (size_t i = 0; i < jvm->nr_heaps; i++) {
		if (pc >= jvm->heaps[i].start && pc < jvm->heaps[i].end)
			return &jvm->heaps[i];
	}
	return NULL;
}

bool jvm__is_in_code_cache(const struct jvm *jvm, u64 pc)
{
	return jvm__code_heap(jvm, pc);
}

/* A heap has a byte for each segment, which says how far back to go for the start of its block. */
static u64 jvm__find_blob_address(struct jvm *jvm, u64 pc)
{
	const struct jvm_code_heap *heap = jvm__code_heap(jvm, pc);
	u64 segment;

	if (!heap)
		return 0;
	segment = (pc - heap->start) >> heap->log2_segment;
	for (int i = 0; i < MAX_HOPS; i++) {
		u8 back;

		if (!remote__read(jvm->vm.remote, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			return 0;
		if (!back)
			return heap->start + (segment << heap->log2_segment) +
			       jvm->layout.code_heap.block_size;
		segment -= back;
	}
	return 0;
}

/* Copies the start of the blob at @address to @room. The result is empty if its block is free. */
static struct span jvm__read_blob_header(struct jvm *jvm, u64 address, u8 room[MAX_HEADER_SIZE])
{
	u64 before = jvm->layout.code_heap.block_size;
	struct span block = { room, min(before + jvm->layout.nmethod.size, MAX_HEADER_SIZE) };

	if (before >= block.size ||
	    !remote__read_now(jvm->vm.remote, address - before, room, block.size) ||
	    !field__get(block, jvm->layout.code_heap.block_used, 1))
		return (struct span){ 0 };
	return (struct span){ room + before, block.size - before };
}

static u64 jvm_blob__identify(const struct jvm_blob *blob, const struct jvm_layout *layout,
			      struct span header)
{
	bool is_method = blob->kind == BLOB_METHOD || blob->kind == BLOB_WRAPPER;

	return hash_pair(field__u64(header, layout->blob.name),
			 id_pair(field__u32(header, layout->blob.size),
				 is_method ? field__u32(header, layout->nmethod.compile_id) : 0));
}

static bool jvm_blob__is_there(struct known_code *known, struct vm *vm)
{
	const struct jvm_blob *blob = container_of(known, struct jvm_blob, known);
	struct jvm *jvm = container_of(vm, struct jvm, vm);
	u8 room[MAX_HEADER_SIZE];
	struct span header = jvm__read_blob_header(jvm, blob->address, room);

	/* Most of a header can outlive its block, in the unused end of another. */
	return header.size && jvm_blob__identify(blob, &jvm->layout, header) == blob->identity &&
	       jvm__find_blob_address(jvm, blob->address) == blob->address;
}

static enum blob_kind blob_kind__of_name(const char *name)
{
	if (!strcmp(name, "nmethod"))
		return BLOB_METHOD;
	if (!strcmp(name, "native nmethod"))
		return BLOB_WRAPPER;
	if (strcasestr(name, "upcall"))
		return BLOB_UPCALL;
	return strcasestr(name, "continuation") ? BLOB_CONTINUATION_STUBS : BLOB_STUBS;
}

static bool jvm_blob__read_extent(struct jvm_blob *blob, const struct jvm_layout *layout,
				  struct span header)
{
	u32 frame_words = field__u32(header, layout->blob.frame_size);
	bool has_offsets = layout->nmethod.immutable_data != NO_FIELD;
	struct known_code *known = &blob->known;

	if (has_offsets) {
		known->start = blob->address + field__u32(header, layout->blob.code_offset);
		known->end = blob->address + field__u32(header, layout->blob.data_offset);
		blob->frame_complete = (int16_t)field__u16(header, layout->blob.frame_complete);
	} else {
		known->start = field__u64(header, layout->blob.code_begin);
		known->end = field__u64(header, layout->blob.code_end);
		blob->frame_complete = field__u32(header, layout->blob.frame_complete);
	}
	blob->frame_size = frame_words < MAX_FRAME_WORDS ? frame_words * sizeof(u64) : 0;
	return known->start > blob->address && known->start < known->end &&
	       known->end - blob->address <=
		       min(field__u32(header, layout->blob.size), MAX_VM_CODE_SIZE);
}

static bool jvm_blob__read(struct jvm_blob *blob, struct jvm *jvm, u64 pc)
{
	u8 room[MAX_HEADER_SIZE];
	struct span header = jvm__read_blob_header(jvm, blob->address, room);
	__autofree char *title = NULL;
	char name[MAX_BLOB_NAME];

	if (!jvm_blob__read_extent(blob, &jvm->layout, header) || pc < blob->known.start ||
	    pc >= blob->known.end ||
	    !*jvm__read_text(jvm->vm.remote, field__u64(header, jvm->layout.blob.name), name,
			     sizeof(name)))
		return false;
	blob->kind = blob_kind__of_name(name);
	blob->identity = jvm_blob__identify(blob, &jvm->layout, header);
	/* It may have been freed while it was being read. */
	if (blob->kind == BLOB_METHOD || blob->kind == BLOB_WRAPPER)
		return jvm_blob__read_method(blob, jvm, header) &&
		       jvm_blob__is_there(&blob->known, &jvm->vm);
	title = xasprintf("%s [" STUB_TIER "]", name);
	blob->known.named = vm__name_mark(&jvm->vm, title);
	return true;
}

static struct known_code *jvm__read_blob(struct vm *vm, u64 pc)
{
	struct jvm *jvm = container_of(vm, struct jvm, vm);
	struct jvm_blob *blob = xcalloc(1, sizeof(*blob));

	blob->address = jvm__find_blob_address(jvm, pc);
	if (!blob->address || !jvm_blob__read(blob, jvm, pc)) {
		jvm_blob__delete(&blob->known);
		return NULL;
	}
	return &blob->known;
}

const struct known_code_ops jvm_blob_ops = {
	.read = jvm__read_blob,
	.is_there = jvm_blob__is_there,
	.delete = jvm_blob__delete,
};

struct jvm_blob *jvm__blob(struct jvm *jvm, u64 pc)
{
	struct known_code *known = known_codes__get(&jvm->blobs, &jvm->vm, pc);

	return known ? container_of(known, struct jvm_blob, known) : NULL;
}

const struct partial_frame *jvm_blob__partial_frame(const struct jvm_blob *blob, u64 pc)
{
	u64 offset = pc - blob->known.start;
	size_t nr = vec__count_at_most(&blob->partial, start, offset);

	return nr && offset < blob->partial.items[nr - 1].end ? &blob->partial.items[nr - 1] : NULL;
}

bool jvm_blob__has_call_site(const struct jvm_blob *blob, struct jvm *jvm, u64 pc)
{
	u64 offset = pc - blob->known.start;
	size_t nr = count_at_most(blob->described.items, blob->described.nr, sizeof(u64), offset);

	if ((nr && blob->described.items[nr - 1] == offset) || pc == blob->deopt_handlers[0] ||
	    pc == blob->deopt_handlers[1])
		return true;
	/* A call that cannot stop for a collection has no scope. */
	return vm__follows_call(&jvm->vm, pc);
}
