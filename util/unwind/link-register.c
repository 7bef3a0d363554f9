// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/link-register.h"

#include <endian.h>

#define INSTRUCTION_SIZE 4
/* Compilers schedule other work into prologues and epilogues, but not more than this. */
#define MAX_LOOK_BACK 24
/* Of a function that is read whole. */
#define MAX_LEAF_SIZE 4096

enum effect {
	NO_EFFECT,
	SAVES_OR_RESTORES, /* the frame record, which is then not linked yet, or no longer */
	LINKS,		   /* it points the frame pointer at a new record */
	JUMPS,		   /* and never goes on to the next instruction */
	MAY_WRITE_LINK_REGISTER,
};

static enum effect instruction__effect(u32 instruction)
{
	static const struct {
		u32 mask, value;
		enum effect effect;
	} forms[] = {
		{ 0xfe007fff, 0xa8007bfd, SAVES_OR_RESTORES },	     /* stp, ldp x29, x30, [sp] */
		{ 0xff00001f, 0x9100001d, LINKS },		     /* mov, add x29 */
		{ 0xfc000000, 0x94000000, MAY_WRITE_LINK_REGISTER }, /* bl */
		{ 0xfee00000, 0xd6200000, MAY_WRITE_LINK_REGISTER }, /* blr */
		{ 0xfc000000, 0x14000000, JUMPS },		     /* b */
		{ 0xfe000000, 0xd6000000, JUMPS },		     /* br, ret */
		{ 0xffa00000, 0xd4200000, JUMPS },		     /* brk */
		{ 0x0000001f, 0x0000001e, MAY_WRITE_LINK_REGISTER }, /* x30 is the first operand */
		{ 0x3e407c00, 0x28407800, MAY_WRITE_LINK_REGISTER }, /* or the second of ldp */
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((le32toh(instruction) & forms[i].mask) == forms[i].value)
			return forms[i].effect;
	}
	return NO_EFFECT;
}

/* The part of a function that the compiler has moved away is entered with its frame. */
static bool find_function(const struct unwind_place *place, struct symbol *symbol)
{
	return dso__find_symbol(place->dso, place->offset, symbol) &&
	       !strstr(symbol->name, ".cold");
}

/*
 * CFI does not say when the frame pointer is set, old compilers describe no epilogues, and JIT code
 * has no CFI. The instructions that lead straight here tell in all three cases.
 */
static bool is_outside_frame(const struct unwind_place *place)
{
	u64 offset = place->offset;
	struct symbol function;
	bool named = find_function(place, &function);

	for (int i = 0; i < MAX_LOOK_BACK && offset >= INSTRUCTION_SIZE; i++) {
		enum effect effect;
		u32 instruction;

		if (named && offset <= function.start)
			return true;
		offset -= INSTRUCTION_SIZE;
		if (dso__read(place->dso, offset, &instruction, INSTRUCTION_SIZE) !=
		    INSTRUCTION_SIZE)
			return false;
		effect = instruction__effect(instruction);
		if (effect != NO_EFFECT)
			return effect == SAVES_OR_RESTORES;
	}
	return false;
}

static bool is_in_leaf_function(const struct unwind_place *place)
{
	u32 code[MAX_LEAF_SIZE / INSTRUCTION_SIZE];
	struct symbol function;
	size_t size;

	if (!find_function(place, &function) || function.end - function.start > sizeof(code))
		return false;
	size = function.end - function.start;
	if (dso__read(place->dso, function.start, code, size) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < size / INSTRUCTION_SIZE; i++) {
		if (instruction__effect(code[i]) == MAY_WRITE_LINK_REGISTER)
			return false;
	}
	return true;
}

bool link_register__has_caller(const struct row *row, const struct unwind_place *place)
{
	switch (row->kind) {
	case ROW_RULES:
		if (row->is_signal || row->ra.kind == RULE_UNDEFINED)
			return false;
		return row->ra.kind == RULE_SAME || is_outside_frame(place);
	case ROW_NO_CFI:
		return row->frameless || is_outside_frame(place) || is_in_leaf_function(place);
	case ROW_TOO_HARD:
		return is_outside_frame(place);
	default:
		return false;
	}
}
