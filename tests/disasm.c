// SPDX-License-Identifier: GPL-2.0-only
#include "object/disasm.h"

#include <elf.h>

#include "base/alloc.h"
#include "object/x86/x86-length.h"
#include "tests/tests.h"

#define CODE(text) ((struct span){ (const u8 *)(text), sizeof(text) - 1 })

static struct disassembler *open_or_skip(u16 machine)
{
	struct disassembler *disassembler = NULL;
	struct error err;

	if (disassembler__new(machine, false, &disassembler, &err))
		test__skip("%s", err.text);
	return disassembler;
}

static void test_x86_lengths(void)
{
	const struct span examples[] = {
		CODE("\x62\xf3\x7d\x20\x3f\x07\x00"),	    /* vpcmpeqb, in EVEX */
		CODE("\xc5\xfb\x93\xc0"),		    /* kmovd */
		CODE("\xc5\xf8\x77"),			    /* vzeroupper */
		CODE("\x48\xb8\1\2\3\4\5\6\7\7"),	    /* movabs */
		CODE("\x66\xf7\x44\x24\x08\1\2"),	    /* testw */
		CODE("\xf7\x15\1\2\3\4"),		    /* not, which shares its opcode */
		CODE("\x66\x0f\x3a\x0f\x04\x25\1\2\3\4\5"), /* palignr */
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		CHECK_EQ(x86__instruction_length(examples[i]), examples[i].size);
		CHECK_EQ(x86__instruction_length(
				 (struct span){ examples[i].data, examples[i].size - 1 }),
			 0);
	}
}

static void test_any_bytes(void)
{
	struct disassembler *disassembler = open_or_skip(EM_X86_64);
	struct instruction instruction;
	u64 seed = 1;

	for (int round = 0; round < 20000; round++) {
		size_t size = 1 + test__random(&seed, MAX_INSTRUCTION_SIZE);
		__autofree u8 *code = xmalloc(size);

		for (size_t i = 0; i < size; i++)
			code[i] = test__random(&seed, 256);
		disassembler__decode(disassembler, (struct span){ code, size }, 0x1000,
				     &instruction);
		CHECK(instruction.size && instruction.size <= size && *instruction.mnemonic);
	}
	disassembler__delete(disassembler);
}

static void test_aarch64(void)
{
	struct disassembler *disassembler = open_or_skip(EM_AARCH64);
	struct instruction instruction;

	disassembler__decode(disassembler, CODE("\x04\x00\x00\x94"), 0x1000, &instruction); /* bl */
	CHECK(instruction.kind == INSTRUCTION_CALL && instruction.target == 0x1010);
	disassembler__decode(disassembler, CODE("\xe0\xff\x0f\x36"), 0x1000,
			     &instruction); /* tbz */
	CHECK(instruction.kind == INSTRUCTION_JUMP && instruction.target == 0xffc);
	disassembler__decode(disassembler, CODE("\x40\x00\x00\x10"), 0x1000,
			     &instruction); /* adr */
	CHECK_EQ(instruction.reference, 0x1008);
	disassembler__decode(disassembler, CODE("\x20\x00\x1f\xd6"), 0x1000, &instruction); /* br */
	CHECK(instruction.kind == INSTRUCTION_JUMP && !instruction.target);
	disassembler__decode(disassembler, CODE("\xff\xff\xff\xff\xff"), 0x1000, &instruction);
	CHECK(instruction.kind == INSTRUCTION_UNKNOWN && instruction.size == 4);
	disassembler__delete(disassembler);
}

DEFINE_SUITE("Disassembly", { "x86-64 lengths", test_x86_lengths }, { "any bytes", test_any_bytes },
	     { "AArch64", test_aarch64 });
