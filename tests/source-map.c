// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/source-map.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/markup.h"
#include "base/str.h"
#include "tests/tests.h"

/* The JSON in this file is written with ` for each double quote. */
#define MAP(members)	   "{`version`:3," members "}"
#define MAPPINGS(mappings) MAP("`sources`:[`a.ts`,null],`names`:[`f`],`mappings`:`" mappings "`")
#define SECTION(line, column, map) \
	"{`offset`:{`line`:" #line ",`column`:" #column "},`map`:" map "}"
#define COMMENT "//# sourceMappingURL="

static char *with_quotes(const char *text)
{
	char *json = xstrdup(text);

	for (char *c = json; (c = strchr(c, '`'));)
		*c = '"';
	return json;
}

static int try_parse(const char *text, struct source_map **map, struct error *err)
{
	__autofree char *json = with_quotes(text);

	return source_map__parse(str__span(json), "/app/out", map, err);
}

static struct source_map *parse(const char *text)
{
	struct source_map *map;
	struct error err;

	if (try_parse(text, &map, &err))
		test__fail(__FILE__, __LINE__, "%s: %s", text, err.text);
	return map;
}

static void check_place(const struct source_map *map, u32 line, u32 column, const char *expected)
{
	struct source_position at;
	struct buf found = { 0 };

	if (source_map__lookup(map, line, column, &at))
		buf__printf(&found, "%s:%u:%u%s%s", at.file, at.line, at.column, at.name ? " " : "",
			    at.name ?: "");
	CHECK_STR(buf__str(&found), expected);
	buf__exit(&found);
}

static void test_segments(void)
{
	struct source_map *map =
		parse(")]}'\n" MAPPINGS("EACEA,IAAC,E;;UACA,VACA;ACAA;AEAA;AHAAC"));

	check_place(map, 0, 0, "/app/out/a.ts:1:2");
	check_place(map, 0, 2, "/app/out/a.ts:1:2 f");
	check_place(map, 0, 5, "/app/out/a.ts:1:2");
	check_place(map, 0, 6, "/app/out/a.ts:1:3");
	check_place(map, 0, 8, ""); /* one field */
	check_place(map, 1, 0, "");
	check_place(map, 2, 9, "/app/out/a.ts:3:3"); /* out of order */
	check_place(map, 2, UINT32_MAX, "/app/out/a.ts:2:3");
	check_place(map, 3, 0, "");		     /* a null source */
	check_place(map, 4, 0, "");		     /* no such source */
	check_place(map, 5, 0, "/app/out/a.ts:3:3"); /* no such name */
	check_place(map, UINT32_MAX, 0, "");
	source_map__delete(map);
	source_map__delete(NULL);
}

static void test_sources(void)
{
	static const struct {
		const char *root, *source, *file;
	} cases[] = {
		{ "", "../src/./a.ts", "/app/src/a.ts" },
		{ "", "../../../../a.ts", "/a.ts" },
		{ "", "a%20b%00%2.ts", "/app/out/a b%00%2.ts" },
		{ "", "/x//y/../a.ts", "/x/a.ts" },
		{ "", "file:///x/a%20b.ts", "/x/a b.ts" },
		{ "", "file://localhost/a.ts", "/a.ts" },
		{ "", "file://host/a.ts", "file://host/a.ts" },
		{ "../src", "a.ts", "/app/src/a.ts" },
		{ "file:///x/", "a.ts", "/x/a.ts" },
		{ "webpack://app", "./a.ts", "webpack://app/./a.ts" },
		{ "/x", "webpack://app/../a%20.ts", "webpack://app/../a%20.ts" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__autofree char *text =
			xasprintf(MAP("`sourceRoot`:`%s`,`sources`:[`%s`],`mappings`:`AAAA`"),
				  cases[i].root, cases[i].source);
		struct source_map *map = parse(text);
		struct source_position at;

		CHECK(source_map__lookup(map, 0, 0, &at));
		CHECK_STR(at.file, cases[i].file);
		source_map__delete(map);
	}
}

#define OTHER_MAP MAP("`sources`:[`b.ts`],`names`:[`g`],`mappings`:`AAAAA;AACAA`")
#define INNER_MAP MAP("`sections`:[" SECTION(0, 3, OTHER_MAP) "]")

static void test_sections(void)
{
	struct source_map *map = parse(MAP(
		"`sections`:[" SECTION(1, 0, MAPPINGS("AAAAA")) "," SECTION(1, 7, INNER_MAP) "]"));

	check_place(map, 0, 0, "");
	check_place(map, 1, 0, "/app/out/a.ts:0:0 f");
	check_place(map, 1, 9, "/app/out/a.ts:0:0");
	check_place(map, 1, 10, "/app/out/b.ts:0:0 g");
	check_place(map, 2, 0, "/app/out/b.ts:1:0 g");
	source_map__delete(map);
}

static void check_refused(const char *text, int code, const char *cause)
{
	struct source_map *map;
	struct error err;

	CHECK_EQ(try_parse(text, &map, &err), code);
	CHECK(!map && !strstr(err.text, "secret"));
	if (!strstr(err.text, cause))
		CHECK_STR(err.text, cause);
}

static void test_bad_input(void)
{
	static const struct {
		const char *text, *cause;
	} cases[] = {
		{ "", "empty" },
		{ "secret", "JSON" },
		{ "[]", "version 3" },
		{ "{`version`:2}", "version 3" },
		{ MAP("`sources`:[]"), "lacks" },
		{ MAP("`mappings`:``"), "lacks" },
		{ MAPPINGS(";AA"), "line 2" },
		{ MAPPINGS("AAA"), "damaged" },
		{ MAPPINGS("AAAAAA"), "damaged" },
		{ MAPPINGS("AAAg"), "damaged" },
		{ MAPPINGS("D"), "damaged" },
		{ MAPPINGS("secret!"), "damaged" },
		{ MAPPINGS("A\\u0000"), "damaged" },
		{ MAPPINGS("ggggggE"), "damaged" },
		{ MAPPINGS("ggggggggggggggggC"), "damaged" },
		{ MAPPINGS("+/////D,+/////D,+/////D"), "damaged" },
		{ MAP("`sections`:[{}]"), "offset" },
		{ MAP("`sections`:[" SECTION(-1, 0, OTHER_MAP) "]"), "offset" },
		{ MAP("`sections`:[" SECTION(0, 0, "`secret`") "]"), "sections" },
		{ MAP("`sections`:[" SECTION(4294967295, 0, OTHER_MAP) "]"), "damaged" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_refused(cases[i].text, -EINVAL, cases[i].cause);
}

static void repeat(struct buf *text, const char *piece, size_t times)
{
	while (times--)
		buf__puts(text, piece);
}

static void test_limits(void)
{
	struct buf text = { 0 };
	struct source_map *map;

	repeat(&text, "{`version`:3,`sections`:[{`offset`:{`line`:0,`column`:0},`map`:", 100);
	buf__puts(&text, OTHER_MAP);
	repeat(&text, "}]}", 100);
	check_refused(buf__str(&text), -EINVAL, "nested");

	text.len = 0;
	buf__puts(&text, "{`version`:3,`mappings`:``,`sourceRoot`:`");
	repeat(&text, "x", 100000);
	buf__puts(&text, "`,`sources`:[");
	repeat(&text, "`a`,", 100000);
	buf__puts(&text, "`a`]}");
	check_refused(buf__str(&text), -EFBIG, "paths");

	text.len = 0;
	repeat(&text, "[{},", 1000000);
	check_refused(buf__str(&text), -EFBIG, "values");

	text.len = 0;
	buf__puts(&text,
		  "{`version`:3,`mappings`:`AAAA`,`sources`:[`a`],`sourcesContent`:[`\\u0000");
	repeat(&text, "\\`,[{", 1000000);
	buf__puts(&text, "`]}");
	map = parse(buf__str(&text));
	CHECK(source_map__weight(map) < 100000);
	source_map__delete(map);
	buf__exit(&text);
}

#define NR_LINES   6
#define NR_COLUMNS 40

struct random_segment {
	unsigned int nr_fields; /* 0 if no segment starts at this column */
	s64 fields[5];
};

static void add_vlq(struct buf *text, s64 value)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	u64 bits = value < 0 ? -value * 2 + 1 : value * 2;

	for (; bits >= 32; bits /= 32)
		buf__putc(text, digits[32 + bits % 32]);
	buf__putc(text, digits[bits]);
}

/* Writes a line's segments in any order, and notes them in @line by their columns. */
static void add_random_line(struct buf *text, u64 *seed, s64 *last, struct random_segment *line)
{
	static const unsigned int sizes[] = { 1, 4, 4, 5, 5 };

	last[0] = 0;
	for (u64 left = test__random(seed, 12); left; left--) {
		const u64 limits[] = { NR_COLUMNS, 3, BIT(test__random(seed, 32)), 500, 3 };
		struct random_segment segment = {
			.nr_fields = sizes[test__random(seed, ARRAY_SIZE(sizes))]
		};

		for (unsigned int i = 0; i < segment.nr_fields; i++) {
			segment.fields[i] = test__random(seed, limits[i]);
			add_vlq(text, segment.fields[i] - last[i]);
			last[i] = segment.fields[i];
		}
		line[segment.fields[0]] = segment;
		buf__puts(text, left > 1 ? "," : "");
	}
	buf__putc(text, ';');
}

static void check_random_line(const struct source_map *map, u32 nr,
			      const struct random_segment *line)
{
	const struct random_segment *current = NULL;
	struct buf expected = { 0 };

	for (u32 column = 0; column < NR_COLUMNS; column++) {
		if (line[column].nr_fields)
			current = &line[column];
		if (!current)
			continue;
		expected.len = 0;
		if (current->nr_fields > 1)
			buf__printf(&expected, "/%" PRId64 ":%" PRId64 ":%" PRId64,
				    current->fields[1], current->fields[2], current->fields[3]);
		if (line[column].nr_fields == 5)
			buf__printf(&expected, " n%" PRId64, current->fields[4]);
		check_place(map, nr, column, buf__str(&expected));
	}
	if (!current)
		check_place(map, nr, 0, "");
	buf__exit(&expected);
}

static void test_random_mappings(void)
{
	u64 seed = 426;

	for (int round = 0; round < 300; round++) {
		struct random_segment lines[NR_LINES][NR_COLUMNS] = { 0 };
		struct buf text = { 0 };
		struct source_map *map;
		s64 last[5] = { 0 };

		buf__puts(&text,
			  "{`version`:3,`sources`:[`/0`,`/1`,`/2`],`names`:[`n0`,`n1`,`n2`],");
		buf__puts(&text, "`mappings`:`");
		for (u32 i = 0; i < NR_LINES; i++)
			add_random_line(&text, &seed, last, lines[i]);
		buf__puts(&text, "`}");
		map = parse(buf__str(&text));
		for (u32 i = 0; i < NR_LINES; i++)
			check_random_line(map, i, lines[i]);
		source_map__delete(map);
		buf__exit(&text);
	}
}

static void write_map(const char *path)
{
	__autofree char *json = with_quotes(MAPPINGS("AAAA"));

	CHECK(!file__replace(path, 0600, str__span(json), NULL));
}

/* Returns @text with the current directory in place of any '$', to be freed. */
static char *in_here(const char *text)
{
	__autofree char *here = getcwd(NULL, 0);
	const char *mark = strchr(text, '$');

	return mark ? xasprintf("%.*s%s%s", (int)(mark - text), text, here, mark + 1) :
		      xstrdup(text);
}

/* @expected is the first place in the map that is found, or else a part of the error. */
static void check_find(const char *script, const char *tail, int code, const char *expected)
{
	__autofree char *name = in_here(script), *comment = in_here(tail),
			*text = in_here(expected);
	struct source_map *map;
	struct error err;

	CHECK_EQ(source_map__find(getpid(), name, str__span(comment), &map, &err), code);
	if (!code)
		check_place(map, 0, 0, text);
	else if (!strstr(err.text, text))
		CHECK_STR(err.text, text);
	source_map__delete(map);
}

static void test_find_file(void)
{
	CHECK(!mkdir("m n", 0700));
	write_map("a.js.map");
	write_map("m n/b.json");
	check_find("$/a.js", "", 0, "$/a.ts:0:0");
	check_find("file://$/%61.js?v=1", "", 0, "$/a.ts:0:0");
	check_find("$/a.js", COMMENT "\" + name;\n", 0, "$/a.ts:0:0");
	check_find("$/a.js", COMMENT "m%20n/b.json?v=1\r\n", 0, "$/m n/a.ts:0:0");
	check_find("$/m n/b.js", "//@ sourceMappingURL=../a.js.map", 0, "$/a.ts:0:0");
	check_find("node:fs", COMMENT "$/a.js.map", 0, "$/a.ts:0:0");
	check_find("node:fs", COMMENT "file://$/a.js.map", 0, "$/a.ts:0:0");
	check_find("node:fs", COMMENT "a.js.map", -ENOENT, "node:fs");
	check_find("node:fs", "", -ENOENT, "node:fs");
	check_find("$/b.js", "", -ENOENT, "$/b.js.map");
	check_find("$/a.js", COMMENT "gone.map", -ENOENT, "$/gone.map");
}

static void test_find_inline(void)
{
	__autofree char *json = with_quotes(MAPPINGS("AAAA;"));
	struct buf tail = { 0 };

	buf__puts(&tail, COMMENT "data:application/json;charset=utf-8;base64,");
	buf__add_base64(&tail, str__span(json));
	check_find("/app/a.js", buf__str(&tail), 0, "/app/a.ts:0:0");
	CHECK(tail.data[tail.len - 1] == '=');
	while (tail.data[tail.len - 1] == '=')
		tail.len--;
	check_find("evalmachine", buf__str(&tail), 0, "a.ts:0:0");
	check_find("/a.js", COMMENT "data:application/json;base64,!!", -EINVAL,
		   "/a.js: its base64");
	check_find("/a.js", COMMENT "data:;base64,", -EINVAL, "empty");
	check_find("/a.js", COMMENT "data:,{}", -EINVAL, "not in base64");
	buf__exit(&tail);
}

static void test_find_refuses(void)
{
	struct source_map *map;
	pid_t child = fork();

	if (!child)
		_exit(0);
	CHECK_EQ(waitpid(child, NULL, 0), child);
	CHECK_EQ(source_map__find(child, "/a.js", str__span(""), &map, NULL), -ESRCH);
	write_map("a.txt");
	check_find("$/a.js", COMMENT "a.txt", -EINVAL, "$/a.txt: its name");
	check_find("$/a.js", COMMENT "a.txt?.map", -EINVAL, "$/a.txt: its name");
	check_find("$/a.js", COMMENT "webpack://app/a.map", -EREMOTE, "not fetched");
	CHECK(!mkfifo("fifo.map", 0600));
	check_find("$/fifo", "", -ENODEV, "not a regular file");
	write_map("huge.map");
	CHECK(!truncate("huge.map", SOURCE_MAP_MAX_SIZE + 1));
	check_find("$/huge", "", -EFBIG, "64 MiB");
	CHECK(!truncate("huge.map", 10));
	check_find("$/huge", "", -EINVAL, "$/huge.map: it is not valid JSON");
}

DEFINE_SUITE("Source maps", { "segments", test_segments }, { "the paths of sources", test_sources },
	     { "index maps", test_sections }, { "bad input", test_bad_input },
	     { "input that would swell", test_limits }, { "random mappings", test_random_mappings },
	     { "finding a file", test_find_file }, { "a map inside its script", test_find_inline },
	     { "what is not read", test_find_refuses });
