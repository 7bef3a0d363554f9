// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/link-register.h"

#include <endian.h>

#define INSTRUCTION_SIZE 4
/* Compilers schedule other work into prologues and epilogues, but not more than this. */
#define MAX_LOOK_BACK 24
/* Of a function that is read whole. */
#define MAX_INSTRUCTIONS 1024

enum effect {
	NO_EFFECT,
	SAVES,	  /* the frame record, which is then not linked yet */
	RESTORES, /* and it is no longer */
	LINKS,	  /* it points the frame pointer at a new record */
	JUMPS,	  /* and never goes on to the next instruction */
	MAY_WRITE_LINK_REGISTER,
};

static enum effect instruction__effect(u32 instruction)
{
	static const struct {
		u32 mask, value;
		enum effect effect;
	} forms[] = {
		{ 0xfe407fff, 0xa8007bfd, SAVES },		     /* stp x29, x30, [sp] */
		{ 0xfe407fff, 0xa8407bfd, RESTORES },		     /* ldp x29, x30, [sp] */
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

/* For a branch within a function: how many instructions ahead its target is. */
static bool instruction__branch(u32 instruction, s32 *distance)
{
	static const struct {
		u32 mask, value;
		u8 shift, bits; /* of the distance */
	} forms[] = {
		{ 0xfc000000, 0x14000000, 0, 26 }, /* b */
		{ 0xff000000, 0x54000000, 5, 19 }, /* b.cond */
		{ 0x7e000000, 0x34000000, 5, 19 }, /* cbz, cbnz */
		{ 0x7e000000, 0x36000000, 5, 14 }, /* tbz, tbnz */
	};
	u32 word = le32toh(instruction);

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((word & forms[i].mask) != forms[i].value)
			continue;
		*distance = (s32)(word << (32 - forms[i].shift - forms[i].bits)) >>
			    (32 - forms[i].bits);
		return true;
	}
	return false;
}

/*
 * The part of a function that the compiler has moved away is entered with its frame. Only its name
 * tells it from a function.
 */
static bool find_function(const struct unwind_place *place, struct symbol *symbol)
{
	return dso__find_symbol(place->dso, place->offset, symbol) && !symbol->is_made_up &&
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

	for (int i = 0; i < MAX_LOOK_BACK; i++) {
		enum effect effect;
		u32 instruction;

		if (named && offset <= function.start)
			return true;
		if (offset < INSTRUCTION_SIZE)
			return false;
		offset -= INSTRUCTION_SIZE;
		if (dso__read(place->dso, offset, &instruction, INSTRUCTION_SIZE) !=
		    INSTRUCTION_SIZE)
			return false;
		effect = instruction__effect(instruction);
		if (effect != NO_EFFECT)
			return effect == SAVES || effect == RESTORES;
	}
	return false;
}

struct body {
	u32 code[MAX_INSTRUCTIONS];
	size_t nr;
	size_t stop; /* the instruction where execution is */
};

static bool body__read(struct body *body, const struct unwind_place *place)
{
	struct symbol function;
	size_t size;

	if (!find_function(place, &function) || function.end - function.start > sizeof(body->code))
		return false;
	size = function.end - function.start;
	body->nr = size / INSTRUCTION_SIZE;
	body->stop = (place->offset - function.start) / INSTRUCTION_SIZE;
	return body->stop < body->nr &&
	       dso__read(place->dso, function.start, body->code, size) == (ssize_t)size;
}

static bool body__has(const struct body *body, enum effect effect)
{
	for (size_t i = 0; i < body->nr; i++) {
		if (instruction__effect(body->code[i]) == effect)
			return true;
	}
	return false;
}

/* How a path through a function arrives at an instruction. */
enum arrival {
	WITHOUT_FRAME = 1,
	WITH_FRAME = 2, /* or after a call */
	NESTED = 4, /* it has saved a second record, so a restore may not bring back the caller */
};

static enum arrival arrival__after(enum arrival arrival, enum effect effect)
{
	if (arrival == NESTED || effect == NO_EFFECT || effect == JUMPS)
		return arrival;
	if (effect == SAVES && arrival == WITH_FRAME)
		return NESTED;
	return effect == RESTORES ? WITHOUT_FRAME : WITH_FRAME;
}

struct paths {
	u8 arrivals[MAX_INSTRUCTIONS];
	struct path_end {
		u16 index;
		u8 arrival;
	} pending[3 * MAX_INSTRUCTIONS];
	size_t nr_pending;
};

static void paths__extend(struct paths *paths, const struct body *body, s64 index,
			  enum arrival arrival)
{
	if (index < 0 || (size_t)index >= body->nr || (paths->arrivals[index] & arrival))
		return;
	paths->arrivals[index] |= arrival;
	paths->pending[paths->nr_pending++] = (struct path_end){ index, arrival };
}

/* Every way in which a path from the entry arrives at the stop. */
static u8 body__arrivals(const struct body *body)
{
	struct paths paths = { 0 };

	paths__extend(&paths, body, 0, WITHOUT_FRAME);
	while (paths.nr_pending) {
		struct path_end end = paths.pending[--paths.nr_pending];
		enum effect effect = instruction__effect(body->code[end.index]);
		s32 distance;

		end.arrival = arrival__after(end.arrival, effect);
		if (instruction__branch(body->code[end.index], &distance))
			paths__extend(&paths, body, end.index + distance, end.arrival);
		if (effect != JUMPS)
			paths__extend(&paths, body, end.index + 1, end.arrival);
	}
	return paths.arrivals[body->stop];
}

static bool has_caller_without_cfi(const struct unwind_place *place)
{
	struct body body;
	u8 arrivals;

	if (!body__read(&body, place))
		return is_outside_frame(place);
	/* What calls or restores, and never saves, is a fragment that is entered with a frame. */
	if (!body__has(&body, SAVES))
		return is_outside_frame(place) ||
		       (!body__has(&body, MAY_WRITE_LINK_REGISTER) && !body__has(&body, RESTORES));
	if (!body__has(&body, MAY_WRITE_LINK_REGISTER))
		return true;
	/* A JIT's stubs make a frame only on their slow paths. */
	arrivals = body__arrivals(&body);
	return arrivals == WITHOUT_FRAME || (!(arrivals & NESTED) && is_outside_frame(place));
}

bool link_register__has_caller(const struct cfi_row *row, const struct unwind_place *place)
{
	switch (row->kind) {
	case ROW_RULES:
		if (row->is_signal || row->ra.kind == RULE_UNDEFINED)
			return false;
		return row->ra.kind == RULE_SAME || is_outside_frame(place);
	case ROW_NO_CFI:
		return row->frameless || has_caller_without_cfi(place);
	case ROW_GO:
		return !row->cfa.offset && row->go_role == GO_ROLE_PLAIN;
	case ROW_TOO_HARD:
		return is_outside_frame(place);
	default:
		return false;
	}
}
