// SPDX-License-Identifier: GPL-2.0-only
#include "object/disasm.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "base/buf.h"
#include "base/str.h"
#include "object/dynlib.h"
#include "object/x86-length.h"

#define SONAME(major) "libcapstone.so." DYNLIB_QUOTE(major)
#define CAPSTONE(X)   X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

struct disassembler {
	struct {
		CAPSTONE(DYNLIB_POINTER)
	} lib;
	u16 machine;
	csh handle;
	cs_insn *decoded;
	struct buf bytes;
};

int disassembler__new(u16 machine, bool intel_syntax, struct disassembler **result,
		      struct error *err)
{
	struct disassembler self = { .machine = machine };
	bool x86 = machine == EM_X86_64;

	if (!x86 && machine != EM_AARCH64)
		return error__set(err, -ENOTSUP,
				  "only x86-64 and AArch64 can be disassembled; use upstream perf");
	if (!dynlib__load(SONAME(CS_API_MAJOR), CAPSTONE, &self.lib) ||
	    self.lib.cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM,
			     &self.handle))
		return error__set(err, -ENOTSUP, "%s: cannot load it; install Capstone to see code",
				  SONAME(CS_API_MAJOR));
	if (x86 && !intel_syntax)
		self.lib.cs_option(self.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	self.decoded = self.lib.cs_malloc(self.handle);
	if (!self.decoded)
		out_of_memory();
	*result = xmemdup(&self, sizeof(self));
	return 0;
}

void disassembler__delete(struct disassembler *self)
{
	if (!self)
		return;
	self->lib.cs_free(self->decoded, 1);
	self->lib.cs_close(&self->handle);
	buf__exit(&self->bytes);
	free(self);
}

/* 0 unless all of @text is a number. */
static u64 parse_target(const char *text)
{
	u64 value;

	return str__to_u64(text, &value) ? 0 : value;
}

static void classify_x86(struct instruction *instruction, u64 next)
{
	const char *blank = strrchr(instruction->mnemonic, ' '); /* after "bnd" or "notrack" */
	const char *name = blank ? blank + 1 : instruction->mnemonic;
	const char *operands = instruction->operands, *at;

	if (str__starts(name, "call"))
		instruction->kind = INSTRUCTION_CALL;
	else if (*name == 'j' || str__starts(name, "loop"))
		instruction->kind = INSTRUCTION_JUMP;
	else if (str__starts(name, "ret"))
		instruction->kind = INSTRUCTION_RETURN;
	if (instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP)
		instruction->target = parse_target(operands);
	if ((at = strstr(operands, "(%rip)"))) {
		while (at > operands && !strchr(" *:", at[-1]))
			at--;
		instruction->reference = next + strtoll(at, NULL, 0);
	} else if ((at = strstr(operands, "[rip "))) {
		instruction->reference = next + (at[5] == '-' ? -1 : 1) * strtoll(at + 6, NULL, 0);
	}
}

static void classify_aarch64(struct instruction *instruction)
{
	const char *name = instruction->mnemonic, *last = strrchr(instruction->operands, '#');

	if (!strcmp(name, "bl") || str__starts(name, "blr"))
		instruction->kind = INSTRUCTION_CALL;
	else if (!strcmp(name, "b") || !strcmp(name, "br") || str__starts(name, "b.") ||
		 str__starts(name, "cb") || !strcmp(name, "tbz") || !strcmp(name, "tbnz"))
		instruction->kind = INSTRUCTION_JUMP;
	else if (str__starts(name, "ret"))
		instruction->kind = INSTRUCTION_RETURN;
	if (last && instruction->kind != INSTRUCTION_PLAIN)
		instruction->target = parse_target(last + 1);
	else if (last && !strcmp(name, "adr"))
		instruction->reference = parse_target(last + 1);
}

void disassembler__decode(struct disassembler *self, struct span code, u64 address,
			  struct instruction *instruction)
{
	bool x86 = self->machine == EM_X86_64;
	size_t size = x86 ? x86__instruction_length(code) : min(code.size, 4), left = size;
	const u8 *next = code.data;

	/* Capstone takes some newer encodings for shorter ones, so our own measure decides. */
	if (size && self->lib.cs_disasm_iter(self->handle, &next, &left, &address, self->decoded) &&
	    !left) {
		*instruction = (struct instruction){ .size = size,
						     .mnemonic = self->decoded->mnemonic,
						     .operands = self->decoded->op_str };
		if (x86)
			classify_x86(instruction, address);
		else
			classify_aarch64(instruction);
		return;
	}
	size = size ?: 1;
	self->bytes.len = 0;
	for (size_t i = 0; i < size; i++)
		buf__printf(&self->bytes, "%s0x%02x", i ? ", " : "", code.data[i]);
	*instruction = (struct instruction){ .kind = INSTRUCTION_UNKNOWN,
					     .size = size,
					     .mnemonic = ".byte",
					     .operands = buf__str(&self->bytes) };
}
