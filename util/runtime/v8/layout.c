// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/layout.h"

#include "base/str.h"
#include "runtime/v8/switches.h"

#define CONSTANT_PREFIX	     "v8dbg_"
#define VERSION_SYMBOL(part) "_ZN2v88internal7Version" part "E"
#define BYTECODE_SIZES	     "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"

_Static_assert(sizeof(struct v8_layout) <= sizeof(((struct vm_image *)0)->facts), "no room");

struct wanted_constant {
	size_t member;
	const char *start; /* of its name; the rest is a type of C++, which changes */
	u32 since;	   /* the first version that exports it */
};

#define WANT(member, start, since)                               \
	{                                                        \
		offsetof(struct v8_layout, member), start, since \
	}

static const struct wanted_constant wanted_constants[] = {
	WANT(smi_shift, "SmiShiftSize", 0),
	WANT(type.bytecode, "type_BytecodeArray__", 0),
	WANT(type.bytes, "type_ByteArray__", 0),
	WANT(type.trusted_bytes, "type_TrustedByteArray__", 12),
	WANT(type.code, "type_Code__", 0),
	WANT(type.feedback, "type_FeedbackVector__", 0),
	WANT(type.interpreter_data, "type_InterpreterData__", 0),
	WANT(type.scope_info, "type_ScopeInfo__", 0),
	WANT(type.script, "type_Script__", 0),
	WANT(type.shared, "type_SharedFunctionInfo__", 0),
	WANT(type.shared_wrapper, "type_SharedFunctionInfoWrapper__", 13),
	WANT(kind.interpreted, "CodeKindInterpretedFunction", 0),
	WANT(kind.baseline, "CodeKindBaseline", 0),
	WANT(code.flags, "class_Code__flags__", 12),
	WANT(code.size, "class_Code__instruction_size__", 12),
	WANT(deopt.literals, "DeoptimizationDataLiteralArrayIndex", 0),
	WANT(deopt.id, "DeoptimizationDataOptimizationIdIndex", 0),
	WANT(deopt.shared, "DeoptimizationDataSharedFunctionInfoIndex", UINT32_MAX),
	WANT(deopt.shared, "DeoptimizationDataWrappedSharedFunctionInfoIndex", 13),
	WANT(deopt.inlining, "DeoptimizationDataInliningPositionsIndex", 0),
	WANT(scope_info.nr_locals, "scopeinfo_idx_ncontextlocals", 0),
	WANT(scope_info.first_variable, "scopeinfo_idx_first_vars", 0),
	WANT(shared.name, "class_SharedFunctionInfo__name_or_scope_info__", 0),
	WANT(shared.script, "class_SharedFunctionInfo__script_", 0),
	WANT(bytecode.data, "class_BytecodeArray__data__", 0),
	WANT(function_shared, "class_JSFunction__shared__", 0),
};

struct inspector {
	const struct image *image;
	struct v8_layout layout;
	u64 found; /* a bit for each wanted constant */
};

/* One that is zero has no bytes in the file. */
static u32 image__u32(const struct image *image, u64 address)
{
	struct span bytes = image__bytes(image, address, sizeof(u32));

	return bytes.size == sizeof(u32) ? load_u32(bytes.data, false) : 0;
}

static void inspector__take_constant(void *ctx, const char *name, u64 address,
				     u64 size __maybe_unused)
{
	struct inspector *self = ctx;

	for (size_t i = 0; i < ARRAY_SIZE(wanted_constants); i++) {
		if (!str__starts(name + strlen(CONSTANT_PREFIX), wanted_constants[i].start))
			continue;
		memcpy((u8 *)&self->layout + wanted_constants[i].member,
		       &(u32){ image__u32(self->image, address) }, sizeof(u32));
		self->found |= BIT(i);
	}
}

static void inspector__take_sizes(void *ctx, const char *name __maybe_unused, u64 address, u64 size)
{
	struct inspector *self = ctx;
	struct span sizes =
		image__bytes(self->image, address, min(size, sizeof(self->layout.bytecode_sizes)));

	if (!size || sizes.size != size || size % NR_OPERAND_SCALES)
		return;
	self->layout.nr_bytecodes = size / NR_OPERAND_SCALES;
	memcpy(self->layout.bytecode_sizes, sizes.data, size);
}

static void v8_layout__add_what_is_not_exported(struct v8_layout *layout)
{
	bool is_first = layout->major == FIRST_READ_V8;

	layout->kind.maglev = layout->kind.baseline + 1;
	layout->kind.turbofan = layout->kind.baseline + 2;
	layout->kind.regexp = layout->kind.interpreted - (is_first ? 7 : 6);
	layout->code.data = is_first ? 16 : 8;
	layout->code.positions = is_first ? 24 : 16;
	layout->bytecode.positions = is_first ? 32 : 24;
	if (is_first) {
		layout->code.flags = 48;
		layout->code.size = 56;
	}
}

int v8_layout__inspect(struct vm_image *found, const struct image *image, struct error *err)
{
	const u32 uncompressed_smi_shift = 31;
	u32 minor = image__u32(image, image__symbol(image, VERSION_SYMBOL("6minor_")));
	u64 address = image__symbol(image, VERSION_SYMBOL("6major_"));
	u32 major = image__u32(image, address);
	struct inspector self = { .image = image,
				  .layout = { .version_address = address, .major = major } };

	if (!address)
		return error__set(err, -ENOTSUP, "it does not export its version of V8");
	snprintf(found->version, sizeof(found->version), "with V8 %u.%u", major, minor);
	if (!v8__is_read(major, minor))
		return error__set(err, -ENOTSUP,
				  "it has V8 %u.%u, and only those of " READ_NODES " are known",
				  major, minor);
	image__list_symbols(image, SHT_DYNSYM, CONSTANT_PREFIX, inspector__take_constant, &self);
	for (size_t i = 0; i < ARRAY_SIZE(wanted_constants); i++) {
		if (!(self.found & BIT(i)) && major >= wanted_constants[i].since)
			return error__set(err, -ENOTSUP, "it does not export " CONSTANT_PREFIX "%s",
					  wanted_constants[i].start);
	}
	if (self.layout.smi_shift != uncompressed_smi_shift)
		return error__set(err, -ENOTSUP, "it is built with compressed pointers");
	image__list_symbols(image, SHT_DYNSYM, BYTECODE_SIZES, inspector__take_sizes, &self);
	if (!self.layout.nr_bytecodes)
		image__list_symbols(image, SHT_SYMTAB, BYTECODE_SIZES, inspector__take_sizes,
				    &self);
	v8_layout__add_what_is_not_exported(&self.layout);
	memcpy(found->facts, &self.layout, sizeof(self.layout));
	return 0;
}
