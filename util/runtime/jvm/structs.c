// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/structs.h"

#include "base/str.h"

#define MAX_ENTRIES  8192
#define MAX_TEXT     64
#define PAGE_SIZE_4K 4096

/* The exported variables that describe the two tables. */
enum jvm_export {
	FIELDS,
	FIELD_STRIDE,
	FIELD_TYPE,
	FIELD_NAME,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	NR_EXPORTS,
};

static const char *const export_names[NR_EXPORTS] = {
	[FIELDS] = "gHotSpotVMStructs",
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPES] = "gHotSpotVMTypes",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

struct wanted_field {
	size_t member;
	bool is_optional;
	const char *const *names; /* that it has had; a type's name alone stands for its size */
};

/* clang-format off */
#define NEED(member, ...) { offsetof(struct jvm_layout, member), false, STR_LIST(__VA_ARGS__) }
#define MAYBE(member, ...) { offsetof(struct jvm_layout, member), true, STR_LIST(__VA_ARGS__) }

static const struct wanted_field wanted_fields[] = {
	NEED(statics.major, "Abstract_VM_Version::_vm_major_version"),
	NEED(statics.release, "Abstract_VM_Version::_s_vm_release"),
	NEED(statics.flags, "JVMFlag::flags"),
	NEED(statics.nr_flags, "JVMFlag::numFlags"),
	NEED(statics.code_heaps, "CodeCache::_heaps"),
	NEED(statics.interpreter, "AbstractInterpreter::_code"),
	NEED(statics.call_stub_return, "StubRoutines::_call_stub_return_address"),
	NEED(statics.heap, "Universe::_collectedHeap"),
	NEED(flag.size, "JVMFlag"),
	NEED(flag.name, "JVMFlag::_name"),
	NEED(flag.address, "JVMFlag::_addr"),
	NEED(heap.collections, "CollectedHeap::_total_collections"),
	NEED(array.length, "GrowableArrayBase::_len", "GenericGrowableArray::_len"),
	NEED(array.data, "GrowableArray<int>::_data"),
	NEED(code_heap.memory, "CodeHeap::_memory"),
	NEED(code_heap.segment_map, "CodeHeap::_segmap"),
	NEED(code_heap.log2_segment, "CodeHeap::_log2_segment_size"),
	NEED(code_heap.low, "VirtualSpace::_low"),
	NEED(code_heap.high, "VirtualSpace::_high"),
	NEED(code_heap.low_boundary, "VirtualSpace::_low_boundary"),
	NEED(code_heap.high_boundary, "VirtualSpace::_high_boundary"),
	NEED(code_heap.block_size, "HeapBlock"),
	NEED(code_heap.block_used, "HeapBlock::Header::_used"),
	NEED(interpreter.buffer, "StubQueue::_stub_buffer"),
	NEED(interpreter.limit, "StubQueue::_queue_end"),
	NEED(interpreter.codelet_size, "InterpreterCodelet::_size"),
	NEED(interpreter.codelet_description, "InterpreterCodelet::_description"),
	NEED(blob.name, "CodeBlob::_name"),
	NEED(blob.size, "CodeBlob::_size"),
	NEED(blob.frame_size, "CodeBlob::_frame_size"),
	NEED(blob.frame_complete, "CodeBlob::_frame_complete_offset"),
	NEED(blob.data_offset, "CodeBlob::_data_offset"),
	NEED(blob.oop_maps, "CodeBlob::_oop_maps"),
	MAYBE(blob.code_begin, "CodeBlob::_code_begin"),
	MAYBE(blob.code_end, "CodeBlob::_code_end"),
	MAYBE(blob.code_offset, "CodeBlob::_code_offset"),
	MAYBE(blob.mutable_data, "CodeBlob::_mutable_data"),
	MAYBE(blob.mutable_size, "CodeBlob::_mutable_data_size"),
	MAYBE(blob.relocation_size, "CodeBlob::_relocation_size"),
	NEED(nmethod.size, "nmethod"),
	NEED(nmethod.method, "nmethod::_method", "CompiledMethod::_method"),
	NEED(nmethod.compile_id, "nmethod::_compile_id"),
	NEED(nmethod.level, "nmethod::_comp_level"),
	NEED(nmethod.orig_pc, "nmethod::_orig_pc_offset"),
	MAYBE(nmethod.entry, "nmethod::_verified_entry_point"),
	MAYBE(nmethod.entry_offset, "nmethod::_verified_entry_offset"),
	MAYBE(nmethod.deopt, "CompiledMethod::_deopt_handler_begin", "nmethod::_deopt_handler_begin"),
	MAYBE(nmethod.deopt_mh, "CompiledMethod::_deopt_mh_handler_begin", "nmethod::_deopt_mh_handler_begin"),
	MAYBE(nmethod.deopt_offset, "nmethod::_deopt_handler_offset", "nmethod::_deopt_handler_entry_offset"),
	MAYBE(nmethod.deopt_mh_offset, "nmethod::_deopt_mh_handler_offset"),
	MAYBE(nmethod.metadata_offset, "nmethod::_metadata_offset"),
	MAYBE(nmethod.scopes, "CompiledMethod::_scopes_data_begin"),
	MAYBE(nmethod.scopes_offset, "nmethod::_scopes_data_offset"),
	NEED(nmethod.pcs_offset, "nmethod::_scopes_pcs_offset"),
	MAYBE(nmethod.pcs_end, "nmethod::_dependencies_offset"),
	MAYBE(nmethod.immutable_data, "nmethod::_immutable_data"),
	MAYBE(nmethod.immutable_size, "nmethod::_immutable_data_size"),
	NEED(pc_desc.size, "PcDesc"),
	NEED(pc_desc.pc, "PcDesc::_pc_offset"),
	NEED(pc_desc.scope, "PcDesc::_scope_decode_offset"),
	NEED(method.constant, "Method::_constMethod"),
	NEED(method.size, "ConstMethod"),
	NEED(method.words, "ConstMethod::_constMethod_size"),
	NEED(method.pool, "ConstMethod::_constants"),
	NEED(method.flags, "ConstMethod::_flags._flags", "ConstMethod::_flags"),
	NEED(method.code_size, "ConstMethod::_code_size"),
	NEED(method.name, "ConstMethod::_name_index"),
	NEED(method.signature, "ConstMethod::_signature_index"),
	NEED(pool.size, "ConstantPool"),
	NEED(pool.holder, "ConstantPool::_pool_holder"),
	NEED(pool.length, "ConstantPool::_length"),
	MAYBE(pool.source_file, "ConstantPool::_source_file_name_index"),
	NEED(klass.name, "Klass::_name"),
	MAYBE(klass.source_file, "InstanceKlass::_source_file_name_index"),
	NEED(symbol.length, "Symbol::_length"),
	NEED(symbol.body, "Symbol::_body"),
};
/* clang-format on */

/* What the tables say, by the hash of each name. */
struct jvm_tables {
	struct remote *remote;
	u64 exports[NR_EXPORTS];
	struct u64map by_name;
	u64_vec values;
};

int jvm_structs__inspect(struct vm_image *found, const struct image *image, struct error *err)
{
	for (size_t i = 0; i < NR_EXPORTS; i++) {
		if (!elf_symtab__address_of(&image->exported, export_names[i], &found->facts[i]))
			return error__set(err, -ENOTSUP, "it does not export %s", export_names[i]);
	}
	return 0;
}

const char *jvm__read_text(struct remote *remote, u64 address, char *text, size_t size)
{
	size_t on_page = min(size - 1, PAGE_SIZE_4K - address % PAGE_SIZE_4K);

	memset(text, 0, size);
	if (remote__read(remote, address, text, on_page) && !memchr(text, '\0', on_page))
		remote__read(remote, address + on_page, text + on_page, size - 1 - on_page);
	return text;
}

static u64 name_key(const char *name)
{
	return hash_bytes(name, strlen(name));
}

static void jvm_tables__add(struct jvm_tables *tables, const char *name, u64 value)
{
	*u64map__slot(&tables->by_name, name_key(name)) = tables->values.nr;
	vec__push(&tables->values, value);
}

static u64 jvm_tables__word(const struct jvm_tables *tables, u64 entry, enum jvm_export member)
{
	return remote__u64(tables->remote, entry + tables->exports[member]);
}

static void jvm_tables__read_fields(struct jvm_tables *tables)
{
	struct remote *remote = tables->remote;
	u64 entry = tables->exports[FIELDS];
	char type[MAX_TEXT], field[MAX_TEXT];

	for (int i = 0; i < MAX_ENTRIES; i++, entry += tables->exports[FIELD_STRIDE]) {
		bool is_static = remote__u32(remote, entry + tables->exports[FIELD_IS_STATIC]);
		__autofree char *name = NULL;

		jvm__read_text(remote, jvm_tables__word(tables, entry, FIELD_TYPE), type, MAX_TEXT);
		jvm__read_text(remote, jvm_tables__word(tables, entry, FIELD_NAME), field,
			       MAX_TEXT);
		if (!*type)
			break;
		name = xasprintf("%s::%s", type, field);
		jvm_tables__add(
			tables, name,
			jvm_tables__word(tables, entry, is_static ? FIELD_ADDRESS : FIELD_OFFSET));
	}
}

static void jvm_tables__read_types(struct jvm_tables *tables)
{
	u64 entry = tables->exports[TYPES];
	char type[MAX_TEXT];

	for (int i = 0; i < MAX_ENTRIES; i++, entry += tables->exports[TYPE_STRIDE]) {
		if (!*jvm__read_text(tables->remote, jvm_tables__word(tables, entry, TYPE_NAME),
				     type, MAX_TEXT))
			break;
		jvm_tables__add(tables, type, jvm_tables__word(tables, entry, TYPE_SIZE));
	}
}

/* Returns the name of the first field that is needed and missing, or NULL. */
static const char *jvm_layout__fill(struct jvm_layout *layout, const struct jvm_tables *tables)
{
	const char *missing = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(wanted_fields); i++) {
		const struct wanted_field *field = &wanted_fields[i];
		u32 index = NO_ID;
		u64 value;

		for (const char *const *name = field->names; *name && index == NO_ID; name++)
			index = u64map__get(&tables->by_name, name_key(*name));
		value = index == NO_ID ? NO_FIELD : tables->values.items[index];
		memcpy((u8 *)layout + field->member, &value, sizeof(value));
		if (index == NO_ID && !field->is_optional && !missing)
			missing = field->names[0];
	}
	return missing;
}

static bool has_all(const u64 *fields, size_t nr)
{
	while (nr && fields[nr - 1] != NO_FIELD)
		nr--;
	return !nr;
}

#define HAS_ALL(...) \
	has_all((const u64[]){ __VA_ARGS__ }, ARRAY_SIZE(((const u64[]){ __VA_ARGS__ })))

/* A compiled method has all its tables in its blob, or from 23 on some of them elsewhere. */
static bool jvm_layout__has_known_nmethods(const struct jvm_layout *l)
{
	if (l->nmethod.immutable_data == NO_FIELD)
		return HAS_ALL(l->blob.code_begin, l->blob.code_end, l->nmethod.entry,
			       l->nmethod.deopt, l->nmethod.metadata_offset, l->nmethod.scopes,
			       l->nmethod.pcs_end);
	return HAS_ALL(l->blob.code_offset, l->nmethod.entry_offset, l->nmethod.deopt_offset,
		       l->nmethod.scopes_offset, l->nmethod.immutable_size) &&
	       (HAS_ALL(l->nmethod.metadata_offset) ||
		HAS_ALL(l->blob.mutable_data, l->blob.mutable_size, l->blob.relocation_size));
}

int jvm_layout__read(struct jvm_layout *layout, struct vm *vm, struct error *err)
{
	struct jvm_tables tables = { .remote = vm->remote };
	const char *missing;
	size_t nr;

	for (size_t i = 0; i < NR_EXPORTS; i++)
		tables.exports[i] = remote__u64(vm->remote, vm->bias + vm->image.facts[i]);
	jvm_tables__read_fields(&tables);
	jvm_tables__read_types(&tables);
	missing = jvm_layout__fill(layout, &tables);
	nr = tables.values.nr;
	u64map__exit(&tables.by_name);
	vec__exit(&tables.values);
	if (!nr)
		return -EAGAIN;
	if (layout->statics.release != NO_FIELD)
		jvm__read_text(vm->remote, remote__u64(vm->remote, layout->statics.release),
			       vm->image.version, sizeof(vm->image.version));
	if (missing)
		return error__set(err, -ENOTSUP, "it does not describe %s, as JDK %d and later do",
				  missing, FIRST_JDK);
	if (!jvm_layout__has_known_nmethods(layout))
		return error__set(err, -ENOTSUP, "its compiled methods have an unknown layout");
	return 0;
}

bool jvm_layout__flag(const struct jvm_layout *layout, struct remote *remote, const char *name)
{
	u64 flag = remote__u64(remote, layout->statics.flags);
	u64 nr = min(remote__u64(remote, layout->statics.nr_flags), MAX_ENTRIES);
	char text[MAX_TEXT];
	u8 value = 0;

	for (; nr; nr--, flag += layout->flag.size) {
		jvm__read_text(remote, remote__u64(remote, flag + layout->flag.name), text,
			       MAX_TEXT);
		if (!strcmp(text, name)) {
			remote__read(remote, remote__u64(remote, flag + layout->flag.address),
				     &value, 1);
			break;
		}
	}
	return value;
}
