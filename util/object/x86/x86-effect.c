// SPDX-License-Identifier: GPL-2.0-only
#include "object/x86/x86-effect.h"

#include "object/x86/x86-length.h"

/*
 * Which register each integer instruction computes a result in, by its opcode:
 *	r  that of the reg field	m  that of the r/m field	o  that in the opcode
 *	a  the accumulator		.  none, or one that is only implied
 * A capital stands for the same with operands of one byte. What vector instructions write is left
 * out: no code keeps its stack pointer by them.
 */
static const char one_byte_results[] = "MmRraa..MmRraa.."
				       "MmRraa..MmRraa.."
				       "MmRraa..MmRraa.."
				       "MmRraa.........."
				       "................"
				       "................"
				       "...r.....r.r...."
				       "................"
				       "Mm.m..MmMmRr.r.."
				       ".oooooooa......."
				       "aa..........aa.."
				       "OOOOOOOOoooooooo"
				       "Mm....Mm........"
				       "MmMm............"
				       "................"
				       "......Mm......Mm";

static char two_byte_result(u8 opcode)
{
	switch (opcode) {
	case 0x40 ... 0x4f: /* cmov */
	case 0xaf:	    /* imul */
	case 0xb6 ... 0xb8: /* movzx, popcnt */
	case 0xbc ... 0xbf: /* bsf, bsr, movsx */
		return 'r';
	case 0x90 ... 0x9f: /* set */
		return 'M';
	case 0xc8 ... 0xcf: /* bswap */
		return 'o';
	default:
		return '.';
	}
}

static u8 x86_fields__register_in_opcode(const struct x86_fields *fields)
{
	return (fields->opcode & 7) | (fields->rex & 1) << 3;
}

/* Some opcodes stand for a group, and the reg field chooses among it. */
static bool x86_fields__only_compares(const struct x86_fields *fields)
{
	u8 operation = fields->reg & 7;

	if (fields->opcode >= 0x80 && fields->opcode <= 0x83)
		return operation == 7;
	return (fields->opcode == 0xf6 || fields->opcode == 0xf7) && operation != 2 &&
	       operation != 3;
}

static u8 x86_fields__result(const struct x86_fields *fields)
{
	char place = fields->map == X86_TWO_BYTE ? two_byte_result(fields->opcode) :
						   one_byte_results[fields->opcode];
	/* Without REX, the bytes that have the numbers of sp and bp are ah and ch. */
	u8 mask = place < 'a' && !fields->rex ? 3 : 15;

	switch (place | 0x20) {
	case 'r':
		return fields->reg & mask;
	case 'm':
		if (!fields->rm_is_register ||
		    (fields->map == X86_ONE_BYTE && x86_fields__only_compares(fields)))
			return X86_NO_REG;
		return fields->rm & mask;
	case 'o':
		return x86_fields__register_in_opcode(fields) & mask;
	case 'a':
		return 0;
	default:
		return X86_NO_REG;
	}
}

static struct x86_effect effect__make(enum x86_action action, u8 to, u8 from, s64 amount)
{
	return (struct x86_effect){ .action = action,
				    .to = min(to, X86_NO_REG),
				    .from = min(from, X86_NO_REG),
				    .amount = (s32)amount };
}

static struct x86_effect effect__of_flow(enum x86_action action, s64 distance)
{
	return effect__make(action, X86_NO_REG, X86_NO_REG, distance);
}

static struct x86_effect x86_fields__computation(const struct x86_fields *fields)
{
	u8 result = x86_fields__result(fields);

	return effect__make(result == X86_NO_REG ? X86_NOTHING : X86_SET, result, X86_NO_REG, 0);
}

static struct x86_effect x86_fields__wide_effect(const struct x86_fields *fields)
{
	bool direct = fields->rm_is_register;
	u8 reg = fields->reg, rm = fields->rm;

	switch (fields->opcode) {
	case 0x89:
		return effect__make(direct ? X86_SET : X86_STORE, rm, reg, fields->displacement);
	case 0x8b:
		return effect__make(direct ? X86_SET : X86_LOAD, reg, rm, fields->displacement);
	case 0x8d:
		return effect__make(rm == X86_IP_RELATIVE ? X86_TAKE_ADDRESS : X86_SET, reg, rm,
				    fields->displacement);
	case 0x87:
		if (direct)
			return effect__make(X86_SWAP, reg, rm, 0);
		return effect__make(X86_SET, reg, X86_NO_REG, 0);
	case 0x91 ... 0x97:
		return effect__make(X86_SWAP, x86_fields__register_in_opcode(fields), 0, 0);
	case 0x81:
	case 0x83:
		if (direct && (reg & 7) == 0)
			return effect__make(X86_SET, rm, rm, fields->immediate);
		if (direct && (reg & 7) == 5)
			return effect__make(X86_SET, rm, rm, -fields->immediate);
		return x86_fields__computation(fields);
	default:
		return x86_fields__computation(fields);
	}
}

static struct x86_effect x86_fields__indirect_effect(const struct x86_fields *fields)
{
	switch (fields->reg & 7) {
	case 2:
		return effect__of_flow(X86_CALL, 0);
	case 4:
		return effect__of_flow(
			fields->rm == X86_IP_RELATIVE ? X86_RETURN : X86_COMPUTED_JUMP, 0);
	case 6:
		return effect__make(X86_PUSH, X86_NO_REG,
				    fields->rm_is_register ? fields->rm : X86_NO_REG, 0);
	default:
		return x86_fields__computation(fields);
	}
}

static struct x86_effect x86_fields__one_byte_effect(const struct x86_fields *fields)
{
	switch (fields->opcode) {
	case 0x50 ... 0x57:
		return effect__make(X86_PUSH, X86_NO_REG, x86_fields__register_in_opcode(fields),
				    0);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return effect__make(X86_PUSH, X86_NO_REG, X86_NO_REG, 0);
	case 0x58 ... 0x5f:
		return effect__make(X86_POP, x86_fields__register_in_opcode(fields), X86_NO_REG, 0);
	case 0x8f:
	case 0x9d:
		return effect__make(X86_POP, fields->rm_is_register ? fields->rm : X86_NO_REG,
				    X86_NO_REG, 0);
	case 0xc8: /* enter */
		return effect__make(X86_SET, X86_SP, X86_NO_REG, 0);
	case 0xc9:
		return effect__of_flow(X86_LEAVE, 0);
	case 0xe8:
		return effect__of_flow(X86_CALL, fields->immediate);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return effect__of_flow(X86_BRANCH, fields->immediate);
	case 0xe9:
	case 0xeb:
		return effect__of_flow(X86_JUMP, fields->immediate);
	case 0xc2:
	case 0xc3:
		return effect__of_flow(X86_RETURN, 0);
	case 0xca ... 0xcc:
	case 0xcf:
	case 0xf4:
		return effect__of_flow(X86_TRAP, 0);
	case 0xff:
		return x86_fields__indirect_effect(fields);
	default:
		return fields->is_wide ? x86_fields__wide_effect(fields) :
					 x86_fields__computation(fields);
	}
}

static struct x86_effect x86_fields__two_byte_effect(const struct x86_fields *fields)
{
	switch (fields->opcode) {
	case 0x80 ... 0x8f:
		return effect__of_flow(X86_BRANCH, fields->immediate);
	case 0x0b:
	case 0xb9:
		return effect__of_flow(X86_TRAP, 0);
	default:
		return x86_fields__computation(fields);
	}
}

bool x86_effect__read(struct x86_effect *effect, struct span code)
{
	struct x86_fields fields;

	if (!x86_fields__read(&fields, code))
		return false;
	if (fields.map == X86_ONE_BYTE)
		*effect = x86_fields__one_byte_effect(&fields);
	else if (fields.map == X86_TWO_BYTE)
		*effect = x86_fields__two_byte_effect(&fields);
	else
		*effect = effect__of_flow(X86_NOTHING, 0);
	effect->length = fields.length;
	effect->is_padding = fields.map == X86_ONE_BYTE ?
				     fields.opcode == 0x90 || fields.opcode == 0xcc :
				     fields.map == X86_TWO_BYTE && fields.opcode == 0x1f;
	return true;
}
