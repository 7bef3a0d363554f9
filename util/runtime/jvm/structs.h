/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * HotSpot exports tables that say where the fields of its structures are. They hold addresses of
 * the process, so they are read from there. Safe across threads, each with its own remote.
 */
#ifndef LIVEPERF_RUNTIME_JVM_STRUCTS_H
#define LIVEPERF_RUNTIME_JVM_STRUCTS_H

#include "runtime/vm/vm.h"

/* For a field that this version lacks. */
#define NO_FIELD UINT64_MAX

#define FIRST_JDK 11

/* Each member is an offset, a size, or for a static field its address. */
struct jvm_layout {
	struct {
		u64 major, release, flags, nr_flags, code_heaps, interpreter, call_stub_return,
			heap;
	} statics;
	struct {
		u64 size, name, address;
	} flag;
	struct {
		u64 collections;
	} heap;
	struct {
		u64 length, data;
	} array;
	struct {
		u64 memory, segment_map, log2_segment, low, high, low_boundary, high_boundary;
		u64 block_size, block_used;
	} code_heap;
	struct {
		u64 buffer, limit, codelet_size, codelet_description;
	} interpreter;
	/* From 23 on, a blob has offsets where it had addresses. */
	struct {
		u64 name, size, frame_size, frame_complete, data_offset, oop_maps;
		u64 code_begin, code_end, code_offset;
		u64 mutable_data, mutable_size, relocation_size;
	} blob;
	struct {
		u64 size, method, compile_id, level, orig_pc, entry, entry_offset;
		u64 deopt, deopt_mh, deopt_offset, deopt_mh_offset;
		u64 metadata_offset, scopes, scopes_offset, pcs_offset, pcs_end;
		u64 immutable_data, immutable_size;
	} nmethod;
	struct {
		u64 size, pc, scope;
	} pc_desc;
	struct {
		u64 constant, size, words, pool, flags, code_size, name, signature;
	} method;
	struct {
		u64 size, holder, length, source_file;
	} pool;
	struct {
		u64 name, source_file;
	} klass;
	struct {
		u64 length, body;
	} symbol;
};

/* Both are for struct vm_ops, and their errors come with a clause. */
int jvm_structs__inspect(struct vm_image *found, const struct image *image, struct error *err);
int jvm_layout__read(struct jvm_layout *layout, struct vm *vm, struct error *err);

/* Returns the value of one of its -XX flags that is on or off; false if it has no such flag. */
bool jvm_layout__flag(const struct jvm_layout *layout, struct remote *remote, const char *name);

/* Returns a string of C from the process, which may be cut, or "". */
const char *jvm__read_text(struct remote *remote, u64 address, char *text, size_t size);

#endif
