// SPDX-License-Identifier: GPL-2.0-only
#include "object/x86-length.h"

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
static char read_shape(struct cursor *cur, u8 first)
{
	bool xop = first == 0x8f && cursor__left(cur) && (*cur->pos & 0x1f) >= 8;
	u8 second;

	if (!xop && first != 0x0f && first != 0xc4 && first != 0xc5 && first != 0x62)
		return one_byte[first];
	second = cursor__u8(cur);
	if (first == 0xc5)
		return vector_shape(1, cursor__u8(cur));
	if (first != 0x0f) {
		cursor__take(cur, first == 0x62 ? 2 : 1);
		return vector_shape(second & (first == 0x62 ? 7 : 0x1f), cursor__u8(cur));
	}
	if (second != 0x38 && second != 0x3a)
		return two_byte[second];
	cursor__u8(cur);
	return second == 0x38 ? 'm' : 'B';
}

static u8 skip_modrm(struct cursor *cur)
{
	u8 modrm = cursor__u8(cur), mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return modrm;
	if (base == 4)
		base = cursor__u8(cur) & 7;
	cursor__take(cur, mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
	return modrm;
}

size_t x86__instruction_length(struct span code)
{
	struct cursor cur = cursor__make(code.data, min(code.size, MAX_LENGTH), false);
	bool short_operand = false, short_address = false, wide = false;
	size_t immediate = 0;
	char shape;
	u8 byte;

	while (one_byte[byte = cursor__u8(&cur)] == 'p') {
		short_operand |= byte == 0x66;
		short_address |= byte == 0x67;
		wide = (byte & 0xf8) == 0x48;
	}
	shape = read_shape(&cur, byte);
	if (strchr("mBZtT", shape) && skip_modrm(&cur) & 0x30 && (shape | 0x20) == 't')
		shape = 'm';
	if (strchr("bBt", shape))
		immediate = 1;
	else if (strchr("zZTv", shape))
		immediate = wide ? (shape == 'v' ? 8 : 4) : short_operand ? 2 : 4;
	else if (shape == 'a')
		immediate = short_address ? 4 : 8;
	else if (strchr("wed", shape))
		immediate = shape == 'w' ? 2 : shape == 'e' ? 3 : 4;
	cursor__take(&cur, immediate);
	return cur.overrun || shape == 'x' ? 0 : (size_t)(cur.pos - code.data);
}
