// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/nmethod.h"

#include "runtime/jit-name.h"
#include "runtime/jvm/jvm.h"
#include "runtime/jvm/machine.h"
#include "runtime/jvm/switches.h"

#define C2_LEVEL 4
/* In words of its table. Only damaged scopes come near this. */
#define MAX_TABLE_WORDS (4 << 20)

/* A copy of one compiled method, while it is being read. */
struct nmethod {
	struct jvm *jvm;
	struct jvm_blob *blob;
	struct span header;
	const struct jvm_method *method;
	struct span metadata, scopes, pc_descs;
	struct arena arena;
	struct jit_code code;
};

static struct span nmethod__copy(struct nmethod *self, u64 start, u64 end)
{
	const char *copy =
		start < end && end - start <= MAX_VM_TABLE_SIZE ?
			remote__copy(self->jvm->vm.remote, start, end - start, &self->arena) :
			NULL;

	return (struct span){ (const u8 *)copy, copy ? end - start : 0 };
}

static void nmethod__copy_tables_in_blob(struct nmethod *self, const struct jvm_layout *layout)
{
	u64 blob = self->blob->address, scopes = field__u64(self->header, layout->nmethod.scopes);
	u64 pc_descs = blob + field__u32(self->header, layout->nmethod.pcs_offset);

	self->metadata = nmethod__copy(
		self, blob + field__u32(self->header, layout->nmethod.metadata_offset), scopes);
	self->scopes = nmethod__copy(self, scopes, pc_descs);
	self->pc_descs = nmethod__copy(self, pc_descs,
				       blob + field__u32(self->header, layout->nmethod.pcs_end));
}

static void nmethod__copy_tables_apart(struct nmethod *self, const struct jvm_layout *layout)
{
	struct span header = self->header;
	u64 fixed = field__u64(header, layout->nmethod.immutable_data);
	u64 scopes = fixed + field__u32(header, layout->nmethod.scopes_offset);
	u64 changing = field__u64(header, layout->blob.mutable_data);

	self->pc_descs =
		nmethod__copy(self, fixed + field__u32(header, layout->nmethod.pcs_offset), scopes);
	self->scopes = nmethod__copy(self, scopes,
				     fixed + field__u32(header, layout->nmethod.immutable_size));
	if (layout->blob.mutable_data != NO_FIELD)
		self->metadata = nmethod__copy(
			self, changing + field__u32(header, layout->blob.relocation_size),
			changing + field__u32(header, layout->blob.mutable_size));
	else
		self->metadata = nmethod__copy(
			self,
			self->blob->known.end + field__u16(header, layout->nmethod.metadata_offset),
			self->blob->address + field__u32(header, layout->blob.size));
}

/* Returns the offset of the entry that its callers use. */
static u64 nmethod__read_places(struct nmethod *self, const struct jvm_layout *layout)
{
	struct jvm_blob *blob = self->blob;
	struct span header = self->header;

	blob->saved_pc = field__u32(header, layout->nmethod.orig_pc);
	if (layout->nmethod.immutable_data == NO_FIELD) {
		blob->deopt_handlers[0] = field__u64(header, layout->nmethod.deopt);
		blob->deopt_handlers[1] = field__u64(header, layout->nmethod.deopt_mh);
		nmethod__copy_tables_in_blob(self, layout);
		return field__u64(header, layout->nmethod.entry) - blob->known.start;
	}
	blob->deopt_handlers[0] = blob->address + field__u32(header, layout->nmethod.deopt_offset);
	blob->deopt_handlers[1] =
		blob->address + field__u32(header, layout->nmethod.deopt_mh_offset);
	nmethod__copy_tables_apart(self, layout);
	return field__u16(header, layout->nmethod.entry_offset);
}

/* A scope has its caller's scope, its method and its bytecode. Returns 0 if they make no sense. */
static size_t nmethod__decode_scope(struct nmethod *self, u32 scope, struct jit_frame *frames)
{
	const struct jvm_method *method = NULL;
	size_t depth = 0;

	while (scope && depth < MAX_INLINE_DEPTH) {
		struct cursor cur = cursor__make(self->scopes.data, self->scopes.size, false);
		u64 slot;
		s32 index;

		cursor__take(&cur, scope);
		scope = jvm__take_number(self->jvm, &cur);
		slot = (u64)jvm__take_number(self->jvm, &cur) - 1;
		index = (s32)(jvm__take_number(self->jvm, &cur) - 1);
		if (cur.overrun)
			return 0;
		method =
			jvm__live_method(self->jvm, field__u64(self->metadata, slot * sizeof(u64)));
		frames[depth++] = method ? (struct jit_frame){ method->name, method->file,
							       jvm_method__line(method, index) } :
					   (struct jit_frame){ .function = UNREAD_NAME };
	}
	return !scope && method && !strcmp(method->name, self->method->name) ? depth : 0;
}

/*
 * Only a safepoint has a map of its references. The flag may have been set after this method was
 * compiled, as other profilers do, so it is not enough by itself.
 */
static bool nmethod__has_all_scopes(const struct nmethod *self, size_t nr_pc_descs)
{
	const size_t nr_sentinels = 2;
	struct jvm *jvm = self->jvm;
	u64 maps = field__u64(self->header, jvm->layout.blob.oop_maps);

	return jvm->has_all_scopes &&
	       nr_pc_descs > remote__u32(jvm->vm.remote, maps) + nr_sentinels;
}

static void jvm__tell_of_scopes(struct jvm *jvm)
{
	if (!jvm->has_all_scopes && !jvm->has_told_of_scopes)
		diag__note(
			jvm->vm.diag,
			"a JVM describes its code only at calls, so an inlined method's own time is charged to the compiled method around it, without a line; for both, start it with " JVM_ALL_SCOPES);
	jvm->has_told_of_scopes = true;
}

/*
 * A PcDesc is at the end of the code that it describes. Where only safepoints have one, it is right
 * for the last byte of a call, and nothing but the compiled method is known about the rest.
 */
static void nmethod__list_scopes(struct nmethod *self)
{
	const struct jvm_layout *layout = &self->jvm->layout;
	const struct jit_frame itself = { self->method->name, self->method->file, 0 };
	size_t nr = self->pc_descs.size / max(layout->pc_desc.size, sizeof(u32));
	bool has_all = nmethod__has_all_scopes(self, nr);
	struct jit_table *table = &self->code.table;
	struct jit_frame frames[MAX_INLINE_DEPTH];
	u64_vec *described = &self->blob->described;
	size_t depth = 0;
	u32 last = 0;

	for (size_t i = 0; i < nr && table->ranges.nr < MAX_TABLE_WORDS; i++) {
		u32 pc = field__u32(self->pc_descs, i * layout->pc_desc.size + layout->pc_desc.pc);
		u32 scope = field__u32(self->pc_descs,
				       i * layout->pc_desc.size + layout->pc_desc.scope);

		if (!scope || !pc || pc > self->code.size ||
		    (described->nr && pc <= *vec__last(described)))
			continue;
		vec__push(described, pc);
		if (scope != last)
			depth = nmethod__decode_scope(self, scope, frames);
		last = scope;
		if (!has_all || !depth)
			jit_table__add_range(table, pc - !!depth, &itself, 1);
		jit_table__add_range(table, pc, frames, depth);
	}
	jit_table__add_range(table, self->code.size, &itself, 1);
	if (!has_all && table->functions.nr > 1)
		jvm__tell_of_scopes(self->jvm);
}

static const char *nmethod__tier(const struct nmethod *self)
{
	if (self->blob->kind == BLOB_WRAPPER)
		return NATIVE_TIER;
	return field__get(self->header, self->jvm->layout.nmethod.level, 1) == C2_LEVEL ? C2_TIER :
											  C1_TIER;
}

static bool nmethod__read(struct nmethod *self)
{
	struct jvm_blob *blob = self->blob;
	struct jvm *jvm = self->jvm;
	u64 entry;

	self->method = jvm__live_method(jvm, field__u64(self->header, jvm->layout.nmethod.method));
	self->code.bytes = nmethod__copy(self, blob->known.start, blob->known.end);
	if (!self->method || !self->code.bytes.size)
		return false;
	self->code.size = self->code.bytes.size;
	self->code.name =
		arena__printf(&self->arena, "%s [%s]", self->method->name, nmethod__tier(self));
	entry = nmethod__read_places(self, &jvm->layout);
	if (entry < self->code.size && blob->frame_size)
		jvm_machine__find_partial_frames(self->code.bytes, entry, blob->frame_size,
						 &blob->partial);
	nmethod__list_scopes(self);
	known_code__name(&blob->known, &jvm->vm, &self->code);
	return true;
}

bool jvm_blob__read_method(struct jvm_blob *blob, struct jvm *jvm, struct span header)
{
	struct nmethod nmethod = { .jvm = jvm, .blob = blob, .header = header };
	bool is_read = nmethod__read(&nmethod);

	jit_code__exit(&nmethod.code);
	arena__exit(&nmethod.arena);
	return is_read;
}
