// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/btf-value.h"
#include "format/kernel-abi.h"
#include "tests/tests.h"

#define INFO(kind, nr) (BTF_KIND_##kind << 24 | (nr))

enum {
	NO_NAME = 0,
	RED = 1,
	SHADE = 5,
	PAST_THE_END = 1000
};

static const char strings[] = "\0red\0shade";

static void check_value(u32 id, u32 value, const char *expected)
{
	const u32 types[] = {
		/* 1 */ NO_NAME,
		INFO(ENUM, 3),
		4,
		RED,
		1,
		NO_NAME,
		2,
		PAST_THE_END,
		3,
		/* 2 */ NO_NAME,
		INFO(STRUCT, 2),
		4,
		SHADE,
		1,
		0,
		PAST_THE_END,
		1,
		0,
	};
	const struct btf_header header = { .magic = BTF_MAGIC,
					   .hdr_len = sizeof(header),
					   .type_len = sizeof(types),
					   .str_off = sizeof(types),
					   .str_len = sizeof(strings) };
	const u32 raw[] = { 0, sizeof(value), value };
	struct buf btf = { 0 }, text = { 0 };
	struct btf_table table;

	buf__add(&btf, &header, sizeof(header));
	buf__add(&btf, types, sizeof(types));
	buf__add(&btf, strings, sizeof(strings));
	btf_table__init(&table, buf__span(&btf));
	*u64map__slot(&table.type_by_tag, 0) = id;
	CHECK(btf_table__print(&table, (struct span){ (const u8 *)raw, sizeof(raw) }, &text));
	CHECK_STR(buf__str(&text), expected);
	btf_table__exit(&table);
	buf__exit(&btf);
	buf__exit(&text);
}

static void test_missing_names(void)
{
	check_value(1, 1, "red");
	check_value(1, 2, "2");
	check_value(1, 3, "3");
	check_value(1, 4, "4");
	check_value(2, 1, "{ shade: red, red }");
}

DEFINE_SUITE("Values by their BTF types", { "names that are missing", test_missing_names });
