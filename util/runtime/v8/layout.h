/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where V8 keeps what. It exports most of that as constants for debuggers. The rest has been the
 * same in all the versions that are read, or is derived from those.
 */
#ifndef LIVEPERF_RUNTIME_V8_LAYOUT_H
#define LIVEPERF_RUNTIME_V8_LAYOUT_H

#include "runtime/vm/vm.h"

#define MAX_BYTECODES 256
/* Operands have one, two or four bytes. */
#define NR_OPERAND_SCALES 3

/* Offsets in objects. */
enum {
	MAP_INSTANCE_TYPE = 12,
	ARRAY_LENGTH = 8,
	ARRAY_DATA = 16,
	STRING_LENGTH = 12,
	STRING_DATA = 16,
	WRAPPED = 8, /* what an InterpreterData or a SharedFunctionInfoWrapper holds */
	SHARED_DATA = 8,
	FEEDBACK_SHARED = 24,
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_COLUMN_OFFSET = 32,
	SCRIPT_ID = 64,
	STREAM_CODE = 8,
	STREAM_RELOCATIONS = 16,
	CODE_STREAM = 32,
	CODE_START = 40,
};

struct v8_layout {
	u64 version_address; /* the linker's */
	u32 major;
	u32 smi_shift;
	struct {
		u32 bytecode, bytes, trusted_bytes, code, feedback, interpreter_data, scope_info;
		u32 script, shared, shared_wrapper;
	} type;
	struct {
		u32 interpreted, baseline, maglev, turbofan, regexp;
	} kind;
	struct {
		u32 flags, size, data, positions;
	} code;
	/* These are indexes. */
	struct {
		u32 literals, id, shared, inlining;
	} deopt;
	struct {
		u32 nr_locals, first_variable;
	} scope_info;
	struct {
		u32 name, script;
	} shared;
	struct {
		u32 data, positions;
	} bytecode;
	u32 function_shared;

	u32 nr_bytecodes; /* 0 if the file is stripped of their sizes */
	u8 bytecode_sizes[NR_OPERAND_SCALES * MAX_BYTECODES];
};

/* For struct vm_ops. It leaves a struct v8_layout in the facts. */
int v8_layout__inspect(struct vm_image *found, const struct image *image, struct error *err);

#endif
