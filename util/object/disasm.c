// SPDX-License-Identifier: GPL-2.0-only
#include "object/disasm.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "base/buf.h"
#include "base/str.h"
#include "object/dynlib.h"
#include "object/x86/x86-length.h"

/* Each major version lays cs_insn out in its own way, so only that of the header will do. */
#define SONAME(major) "libcapstone.so." DYNLIB_QUOTE(major)
#define CAPSTONE(X)   X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

struct disassembler {
	struct {
		CAPSTONE(DYNLIB_POINTER)
	} lib;
	u16 machine, chosen;
	csh handle;
	cs_insn *decoded;
	struct buf bytes;
};

static bool is_x86(u16 machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

static cs_mode mode_of(u16 machine)
{
	return machine == EM_X86_64 ? CS_MODE_64 : machine == EM_386 ? CS_MODE_32 : CS_MODE_ARM;
}

int disassembler__new(u16 machine, bool intel_syntax, struct disassembler **result,
		      struct error *err)
{
	struct disassembler self = { .machine = machine, .chosen = machine };
	bool x86 = is_x86(machine);

	if (!x86 && machine != EM_AARCH64)
		return error__set(err, -ENOTSUP,
				  "only x86 and AArch64 can be disassembled; use upstream perf");
	if (!dynlib__load(SONAME(CS_API_MAJOR), CAPSTONE, &self.lib) ||
	    self.lib.cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_AARCH64, mode_of(machine), &self.handle))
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

void disassembler__choose(struct disassembler *self, u16 machine)
{
	self->chosen = machine ?: self->machine;
	if (is_x86(self->machine) && is_x86(self->chosen))
		self->lib.cs_option(self->handle, CS_OPT_MODE, mode_of(self->chosen));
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

/* Before its version 6, Capstone puts a # before an address. */
static u64 aarch64_target(const char *operands)
{
	const char *blank = strrchr(operands, ' '), *last = blank ? blank + 1 : operands;

	return parse_target(last + (*last == '#'));
}

static void classify_aarch64(struct instruction *instruction)
{
	const char *name = instruction->mnemonic;

	if (!strcmp(name, "bl") || str__starts(name, "blr"))
		instruction->kind = INSTRUCTION_CALL;
	else if (!strcmp(name, "b") || !strcmp(name, "br") || str__starts(name, "b.") ||
		 str__starts(name, "cb") || !strcmp(name, "tbz") || !strcmp(name, "tbnz"))
		instruction->kind = INSTRUCTION_JUMP;
	else if (str__starts(name, "ret"))
		instruction->kind = INSTRUCTION_RETURN;
	if (instruction->kind != INSTRUCTION_PLAIN)
		instruction->target = aarch64_target(instruction->operands);
	else if (!strcmp(name, "adr"))
		instruction->reference = aarch64_target(instruction->operands);
}

void disassembler__decode(struct disassembler *self, struct span code, u64 address,
			  struct instruction *instruction)
{
	bool x86 = is_x86(self->machine),
	     known = x86 ? is_x86(self->chosen) : self->chosen == EM_AARCH64;
	/* Capstone takes some newer encodings for shorter ones, so our own measure decides. */
	size_t size = self->chosen == EM_X86_64 ? x86__instruction_length(code) :
						  min(code.size, x86 ? MAX_INSTRUCTION_SIZE : 4),
	       left = size;
	bool measured = self->chosen != EM_386;
	const u8 *next = code.data;

	if (known && size &&
	    self->lib.cs_disasm_iter(self->handle, &next, &left, &address, self->decoded) &&
	    (!left || !measured)) {
		*instruction = (struct instruction){ .size = size - left,
						     .mnemonic = self->decoded->mnemonic,
						     .operands = self->decoded->op_str };
		if (x86)
			classify_x86(instruction, address);
		else
			classify_aarch64(instruction);
		return;
	}
	size = size && measured ? size : 1;
	self->bytes.len = 0;
	for (size_t i = 0; i < size; i++)
		buf__printf(&self->bytes, "%s0x%02x", i ? ", " : "", code.data[i]);
	*instruction = (struct instruction){ .kind = INSTRUCTION_UNKNOWN,
					     .size = size,
					     .mnemonic = ".byte",
					     .operands = buf__str(&self->bytes) };
}

u32 disassembler__measure(struct disassembler *self, struct span code)
{
	struct instruction instruction;

	if (self->chosen == EM_X86_64)
		return x86__instruction_length(code) ?: 1;
	if (self->chosen != EM_386)
		return min(code.size, 4);
	disassembler__decode(self, code, 0, &instruction);
	return instruction.size;
}
