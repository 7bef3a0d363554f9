// SPDX-License-Identifier: GPL-2.0-only
#include "object/disasm.h"

int disassembler__new(u16 machine __maybe_unused, bool intel_syntax __maybe_unused,
		      struct disassembler **result __maybe_unused, struct error *err)
{
	return error__set(
		err, -ENOTSUP,
		"this liveperf was built without Capstone; build it with that to see code");
}

void disassembler__delete(struct disassembler *self __maybe_unused)
{
}

void disassembler__choose(struct disassembler *self __maybe_unused, u16 machine __maybe_unused)
{
}

void disassembler__decode(struct disassembler *self __maybe_unused, struct span code,
			  u64 address __maybe_unused, struct instruction *instruction)
{
	*instruction = (struct instruction){ .kind = INSTRUCTION_UNKNOWN,
					     .size = min(code.size, MAX_INSTRUCTION_SIZE),
					     .mnemonic = "",
					     .operands = "" };
}

u32 disassembler__measure(struct disassembler *self __maybe_unused, struct span code)
{
	return min(code.size, MAX_INSTRUCTION_SIZE);
}
