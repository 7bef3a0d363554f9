// SPDX-License-Identifier: GPL-2.0-only
#include "object/x86/x86-length.h"

#include "base/cursor.h"

#define MAX_LENGTH 15

/*
 * What follows each opcode:
 *	.  nothing		m  ModRM		x  invalid	p  it is a prefix
 *	b  a byte		B  ModRM and a byte	w  two bytes	e  three bytes
 *	z  two or four bytes	Z  ModRM and those	d  four bytes	v  as the operand
 *	a  an address		t  as B for a test, else m	T  likewise Z
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzpxmmmmbzpx"
			       "mmmmbzpxmmmmbzpx"
			       "pppppppppppppppp"
			       "................"
			       "xxxmppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "bbbbbbbbddxb...."
			       "p.pp..tT......mm";
static const char two_byte[] = "mmmmx.....x.xm.B"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "BBBBmmm.mmmmmmmm"
			       "dddddddddddddddd"
			       "mmmmmmmmmmmmmmmm"
			       "...mBmmm...mBmmm"
			       "mmmmmmmmmmBmmmmm"
			       "mmBmBBBm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

/* For an opcode in one of the maps that VEX, EVEX and XOP name. */
static char vector_shape(unsigned int map, u8 opcode)
{
	if (map == 1)
		return opcode == 0x77 ? '.' : two_byte[opcode] == 'B' ? 'B' : 'm';
	if (map == 3 || map == 8)
		return 'B';
	return map == 10 ? 'Z' : map && map < 10 ? 'm' : 'x';
}

/* Reads the rest of the opcode that starts with @first. */
static char x86_fields__read_opcode(struct x86_fields *fields, struct cursor *cur, u8 first)
{
	bool xop = first == 0x8f && cursor__left(cur) && (*cur->pos & 0x1f) >= 8;
	u8 second;

	fields->opcode = first;
	if (!xop && first != 0x0f && first != 0xc4 && first != 0xc5 && first != 0x62)
		return one_byte[first];
	fields->map = X86_OTHER_MAP;
	fields->opcode = second = cursor__u8(cur);
	if (first == 0xc5)
		return vector_shape(1, cursor__u8(cur));
	if (first != 0x0f) {
		cursor__take(cur, first == 0x62 ? 2 : 1);
		return vector_shape(second & (first == 0x62 ? 7 : 0x1f), cursor__u8(cur));
	}
	if (second != 0x38 && second != 0x3a) {
		fields->map = X86_TWO_BYTE;
		return two_byte[second];
	}
	cursor__u8(cur);
	return second == 0x38 ? 'm' : 'B';
}

static s64 take_signed(struct cursor *cur, size_t size)
{
	const u8 *bytes = cursor__take(cur, size);
	u64 value = bytes && size && bytes[size - 1] & 0x80 ? UINT64_MAX : 0;

	while (bytes && size--)
		value = value << 8 | bytes[size];
	return (s64)value;
}

static void x86_fields__read_modrm(struct x86_fields *fields, struct cursor *cur)
{
	u8 modrm = cursor__u8(cur), mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4, has_index = false, lacks_base;

	fields->reg = (modrm >> 3 & 7) | (fields->rex & 4) << 1;
	fields->rm_is_register = mode == 3;
	if (has_sib) {
		u8 sib = cursor__u8(cur);

		base = sib & 7;
		has_index = (sib >> 3 & 7) != 4 || fields->rex & 2;
	}
	lacks_base = !mode && base == 5;
	fields->rm = base | (fields->rex & 1) << 3;
	if (has_index || lacks_base)
		fields->rm = has_sib ? X86_INDEXED : X86_IP_RELATIVE;
	fields->displacement = (s32)take_signed(cur, mode == 1		     ? 1 :
						     mode == 2 || lacks_base ? 4 :
									       0);
}

static size_t x86_fields__immediate_size(const struct x86_fields *fields, char shape,
					 bool short_address)
{
	if ((shape | 0x20) == 't' && fields->reg & 6)
		return 0;
	if (strchr("bBt", shape))
		return 1;
	if (strchr("zZTv", shape))
		return fields->is_wide ? (shape == 'v' ? 8 : 4) : fields->is_short ? 2 : 4;
	if (shape == 'a')
		return short_address ? 4 : 8;
	return shape == 'w' ? 2 : shape == 'e' ? 3 : shape == 'd' ? 4 : 0;
}

bool x86_fields__read(struct x86_fields *fields, struct span code)
{
	struct cursor cur = cursor__make(code.data, min(code.size, MAX_LENGTH), false);
	bool short_address = false;
	char shape;
	u8 byte;

	*fields = (struct x86_fields){ 0 };
	while (one_byte[byte = cursor__u8(&cur)] == 'p') {
		fields->is_short |= byte == 0x66;
		short_address |= byte == 0x67;
		fields->rex = (byte & 0xf0) == 0x40 ? byte : 0;
	}
	fields->is_wide = fields->rex & 8;
	shape = x86_fields__read_opcode(fields, &cur, byte);
	if (strchr("mBZtT", shape))
		x86_fields__read_modrm(fields, &cur);
	fields->immediate =
		take_signed(&cur, x86_fields__immediate_size(fields, shape, short_address));
	if (cur.overrun || shape == 'x')
		return false;
	fields->length = cur.pos - code.data;
	return true;
}

size_t x86__instruction_length(struct span code)
{
	struct x86_fields fields;

	return x86_fields__read(&fields, code) ? fields.length : 0;
}
