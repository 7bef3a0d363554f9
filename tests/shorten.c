// SPDX-License-Identifier: GPL-2.0-only
/* Names that are made to fit, and files that are kept apart. */
#include "output/shorten.h"

#include <locale.h>

#include "profile/file-names.h"
#include "tests/tests.h"

static void test_examples(void)
{
	static const struct {
		const char *whole;
		int columns;
		const char *shortened;
	} cases[] = {
		{ "main", 4, "main" },
		{ "a_long_name_of_a_function", 15, "a_long...nction" },
		{ "render /srv/app/lib/django/template/base.py", 36,
		  "render /.../django/template/base.py" },
		{ "render /srv/app/lib/django/template/base.py", 20, "render /.../base.py" },
		{ "parser/src/grammar/items/mod.rs:434", 24, "parser/.../mod.rs:434" },
		{ "std::map<int, std::vector<long, alloc<long> > >::operator[]", 46,
		  "std::map<int, std::vector<...> >::operator[]" },
		{ "std::map<int, std::vector<long, alloc<long> > >::operator[]", 30,
		  "std::map<...>::operator[]" },
		{ "[.] std::ostream::operator<< <char, traits> (inlined)", 50,
		  "[.] std...operator<< <char, traits> (inlined)" },
		{ "java.lang.ClassLoader.define(java.lang.String, int)", 35,
		  "java.lang.ClassLoader.define(...)" },
		{ "java.lang.ClassLoader.define(java.lang.String, int)", 30,
		  "java...ClassLoader.define(...)" },
		{ "call<fn() -> u8, Other>::run", 20, "call<...>::run" },
		{ "std::_Executor<char>::_M_dispatch (inlined)", 24, "std..._M_dispatch (inl)" },
		{ "abcdef", 2, "ab" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf text = { 0 };

		buf__printf(&text, "before %s", cases[i].whole);
		CHECK_EQ(buf__shorten(&text, 7, cases[i].columns), strlen(cases[i].shortened));
		CHECK_STR(buf__str(&text) + 7, cases[i].shortened);
		buf__exit(&text);
	}
}

static void test_colours_take_no_room(void)
{
	struct buf text = { 0 };
	size_t start;

	buf__puts(&text, "a line before\n\033[31m50%\033[m ");
	start = text.len;
	buf__fill(&text, 'x', 100);
	buf__shorten_to_line(&text, start, 40);
	CHECK_EQ(text.len - start, 36);
	buf__exit(&text);
}

static void check_random_name(u64 *seed)
{
	static const char *const pieces[] = { "a",	  "name", "::",	 ".",	     "/",
					      " ",	  "<",	  ">",	 "(",	     ")",
					      "operator", "->",	  "...", "\xc3\xa9", "\xe6\xbc\xa2",
					      "\xcc\x81" };
	int columns = 1 + (int)test__random(seed, 60), taken;
	struct buf whole = { 0 }, text = { 0 };

	for (u64 n = 1 + test__random(seed, 40); n; n--)
		buf__puts(&whole, pieces[test__random(seed, ARRAY_SIZE(pieces))]);
	buf__puts(&text, buf__str(&whole));
	taken = buf__shorten(&text, 0, columns);
	CHECK(taken <= columns);
	CHECK_EQ(taken, text__columns(text.data, text.len));
	CHECK(text_is_printable(text.data, text.len));
	if (text__columns(whole.data, whole.len) <= columns)
		CHECK_STR(buf__str(&text), buf__str(&whole));
	buf__exit(&whole);
	buf__exit(&text);
}

static void test_random_names(void)
{
	u64 seed = 1;

	for (int i = 0; i < 5000; i++)
		check_random_name(&seed);
	CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
	CHECK_EQ(text__columns("\xe6\xbc\xa2\xc3\xa9", 5), 3);
	for (int i = 0; i < 5000; i++)
		check_random_name(&seed);
}

static void test_files(void)
{
	static const char *const cases[][2] = {
		{ "/src/main.rs", "main.rs" },
		{ "/src/domain.rs", "domain.rs" },
		{ "/src/parser/mod.rs", "parser/mod.rs" },
		{ "/src/a/util/mod.rs", "a/util/mod.rs" },
		{ "/src/aa/util/mod.rs", "aa/util/mod.rs" },
		{ "./malloc/../include/x.h", "x.h" },
		{ "./stdlib/./../include/x.h", "x.h" },
		{ "../../y.h", "../y.h" },
		{ "/y.h", "/y.h" },
	};
	struct file_names names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		file_names__add(&names, cases[i][0]);
	file_names__finish(&names);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_STR(file_names__find(&names, cases[i][0]), cases[i][1]);
	CHECK_STR(file_names__find(&names, "/never/added.c"), "added.c");
	file_names__exit(&names);
}

static void test_random_files(void)
{
	static const char *const pieces[] = { "/a", "/b", "/ab", "/mod.rs" };
	struct file_names names = { 0 };
	struct strpool paths = { 0 }, shown = { 0 };
	u64 seed = 2;

	for (int i = 0; i < 300; i++) {
		struct buf path = { 0 };

		for (u64 n = 1 + test__random(&seed, 5); n; n--)
			buf__puts(&path, pieces[test__random(&seed, ARRAY_SIZE(pieces))]);
		file_names__add(&names, strpool__add(&paths, buf__str(&path)));
		buf__exit(&path);
	}
	file_names__finish(&names);
	for (u32 id = 0; id < paths.strings.nr; id++) {
		const char *path = strpool__str(&paths, id);

		CHECK(str__ends(path, strpool__add(&shown, file_names__find(&names, path))));
	}
	CHECK_EQ(shown.strings.nr, paths.strings.nr);
	file_names__exit(&names);
	strpool__exit(&paths);
	strpool__exit(&shown);
}

DEFINE_SUITE("Names that fit", { "examples", test_examples },
	     { "colours take no room", test_colours_take_no_room },
	     { "random names", test_random_names }, { "files of one name", test_files },
	     { "random files", test_random_files });
