// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/btf-value.h"

#include "base/cursor.h"
#include "base/str.h"
#include "format/kernel-abi.h"

#define TAG_VARIABLE "liveperf_type_"
#define MAX_DEPTH    32
#define MAX_STEPS    65536

/* ->kind is 0 for void, and for an id that is not there. */
struct type {
	u32 name, kind, nr, size_or_type;
	bool flag;
	struct cursor rest;
};

struct value_printer {
	const struct btf_table *table;
	struct span data;
	size_t steps;
	struct buf *out;
};

static struct type btf_table__type(const struct btf_table *table, u32 id)
{
	struct span bytes =
		id - 1 < table->types.nr ? table->types.items[id - 1] : (struct span){ 0 };
	struct cursor cur = cursor__make(bytes.data, bytes.size, false);
	u32 name = cursor__u32(&cur), info = cursor__u32(&cur), word = cursor__u32(&cur);

	return (struct type){ .name = name,
			      .kind = BTF_INFO_KIND(info),
			      .nr = BTF_INFO_VLEN(info),
			      .size_or_type = word,
			      .flag = BTF_INFO_KFLAG(info),
			      .rest = cur };
}

static struct type btf_table__resolve(const struct btf_table *table, u32 id)
{
	const u64 aliases = BIT(BTF_KIND_TYPEDEF) | BIT(BTF_KIND_VOLATILE) | BIT(BTF_KIND_CONST) |
			    BIT(BTF_KIND_RESTRICT) | BIT(BTF_KIND_TYPE_TAG);
	struct type type = btf_table__type(table, id);

	for (int depth = 0; depth < MAX_DEPTH && aliases & BIT(type.kind); depth++)
		type = btf_table__type(table, type.size_or_type);
	return type;
}

static const char *btf_table__string(const struct btf_table *table, u32 offset)
{
	return btf_sections__string(&table->sections, offset);
}

void btf_table__init(struct btf_table *table, struct span btf)
{
	struct span bytes;

	*table = (struct btf_table){ .sections = btf_sections__find(btf) };
	while (btf_sections__next_type(&table->sections, &bytes))
		vec__push(&table->types, bytes);
	for (u32 id = 1; id <= table->types.nr; id++) {
		struct type type = btf_table__type(table, id);
		const char *tag =
			type.kind == BTF_KIND_VAR ?
				strstr(btf_table__string(table, type.name), TAG_VARIABLE) :
				NULL;

		if (tag)
			*u64map__slot(&table->type_by_tag,
				      strtoul(tag + strlen(TAG_VARIABLE), NULL, 10)) =
				btf_table__resolve(table, type.size_or_type).size_or_type;
	}
}

void btf_table__exit(struct btf_table *table)
{
	vec__exit(&table->types);
	u64map__exit(&table->type_by_tag);
}

static u64 btf_table__bits(const struct btf_table *table, struct type type)
{
	u64 count = 8;

	for (int depth = 0; depth < MAX_DEPTH && type.kind == BTF_KIND_ARRAY; depth++) {
		count *= load_u32(type.rest.pos + 8, false);
		type = btf_table__resolve(table, cursor__u32(&type.rest));
	}
	return count * (type.kind == BTF_KIND_PTR ? sizeof(u64) : type.size_or_type);
}

/* False if the name is empty. */
static bool value_printer__add_name(struct value_printer *printer, u32 offset)
{
	const char *name = btf_table__string(printer->table, offset);

	buf__add_printable(printer->out, name, strnlen(name, 256));
	return *name;
}

static void value_printer__add_scalar(struct value_printer *printer, struct type type, u64 at,
				      u64 bits)
{
	u32 encoding =
		type.kind == BTF_KIND_INT ? BTF_INT_ENCODING(cursor__u32(&type.rest)) : type.flag;
	u64 value = 0;

	for (u64 i = 0; i < bits; i++)
		value |= (u64)(printer->data.data[(at + i) / 8] >> (at + i) % 8 & 1) << i;
	if (encoding & BTF_INT_SIGNED && bits < 64 && value & BIT(bits - 1))
		value |= -BIT(bits);
	for (u32 i = 0; (type.kind == BTF_KIND_ENUM || type.kind == BTF_KIND_ENUM64) && i < type.nr;
	     i++) {
		u32 name = cursor__u32(&type.rest);
		bool matches = type.kind == BTF_KIND_ENUM ? cursor__u32(&type.rest) == (u32)value :
							    cursor__u64(&type.rest) == value;

		if (matches && value_printer__add_name(printer, name))
			return;
	}
	if (encoding & BTF_INT_BOOL)
		buf__puts(printer->out, value ? "true" : "false");
	else if (type.kind == BTF_KIND_PTR || type.kind == BTF_KIND_FLOAT)
		buf__printf(printer->out, "0x%" PRIx64, value);
	else if (encoding & BTF_INT_SIGNED)
		buf__dec(printer->out, value, 0);
	else
		buf__udec(printer->out, value, 0);
}

/* @at and @bits count bits; @bits is 0 but for a bit field. */
static void value_printer__add(struct value_printer *printer, u32 id, u64 at, u64 bits, int depth)
{
	const struct btf_table *table = printer->table;
	struct type type = btf_table__resolve(table, id);
	struct buf *out = printer->out;

	bits = bits ?: btf_table__bits(table, type);
	if (printer->steps++ > MAX_STEPS || depth > MAX_DEPTH || at > printer->data.size * 8 ||
	    bits > printer->data.size * 8 - at) {
		buf__putc(out, '?');
	} else if (type.kind == BTF_KIND_STRUCT || type.kind == BTF_KIND_UNION) {
		buf__putc(out, '{');
		for (u32 i = 0; i < type.nr && printer->steps < MAX_STEPS; i++) {
			u32 name = cursor__u32(&type.rest), member = cursor__u32(&type.rest),
			    offset = cursor__u32(&type.rest);

			buf__puts(out, i ? ", " : " ");
			if (value_printer__add_name(printer, name))
				buf__puts(out, ": ");
			value_printer__add(
				printer, member,
				at + (type.flag ? BTF_MEMBER_BIT_OFFSET(offset) : offset),
				type.flag ? BTF_MEMBER_BITFIELD_SIZE(offset) : 0, depth + 1);
		}
		buf__puts(out, " }");
	} else if (type.kind == BTF_KIND_ARRAY) {
		u32 count = load_u32(type.rest.pos + 8, false), item = cursor__u32(&type.rest);
		const char *text = (const char *)printer->data.data + at / 8;
		bool is_text = !strcmp(
			btf_table__string(table, btf_table__resolve(table, item).name), "char");

		buf__putc(out, is_text ? '"' : '[');
		if (is_text)
			buf__add_printable(out, text, strnlen(text, bits / 8));
		for (u32 i = 0; !is_text && i < count && printer->steps < MAX_STEPS; i++) {
			buf__puts(out, i ? ", " : "");
			value_printer__add(printer, item, at + bits / count * i, 0, depth + 1);
		}
		buf__putc(out, is_text ? '"' : ']');
	} else if (bits && bits <= 64) {
		value_printer__add_scalar(printer, type, at, bits);
	} else {
		buf__puts(out, "0x");
		for (u64 i = bits / 8; i--;)
			buf__printf(out, "%02x", printer->data.data[at / 8 + i]);
	}
}

bool btf_table__print(const struct btf_table *table, struct span raw, struct buf *out)
{
	struct cursor cur = cursor__make(raw.data, raw.size, false);
	u32 id = u64map__get(&table->type_by_tag, cursor__u32(&cur)), size = cursor__u32(&cur);
	struct value_printer printer = { .table = table,
					 .data = { cursor__take(&cur, size), size },
					 .out = out };

	if (id == NO_ID || cur.overrun)
		return false;
	value_printer__add(&printer, id, 0, 0, 0);
	return true;
}
