// SPDX-License-Identifier: GPL-2.0-only
#include "format/config.h"
#include "base/buf.h"
#include "tests/tests.h"

static int parse(struct config *config, const char *text, struct error *err)
{
	return config__parse(config, "rc", (struct span){ (const u8 *)text, strlen(text) }, err);
}

static void test_values(void)
{
	struct config config = { 0 };

	CHECK(!parse(
		&config,
		"[a]\nk = first\nk = \" x#\" y\\t\\\n z ; rest\nalone\nempty =\n[a \"B c\"] n = 0x10",
		NULL));
	CHECK_STR(config__find(&config, "a.k")->value, " x# y\t z");
	CHECK_EQ(config__find(&config, "a.alone")->line, 5);
	CHECK_EQ(setting__to_bool(config__find(&config, "a.alone")), 1);
	CHECK_EQ(setting__to_bool(config__find(&config, "a.empty")), 0);
	CHECK_EQ(setting__to_bool(config__find(&config, "a.B c.n")), 1);
	CHECK_EQ(setting__to_bool(config__find(&config, "a.k")), -EINVAL);
	CHECK(!config__find(&config, "k"));
	config__exit(&config);
}

static void test_mistakes(void)
{
	static const char *const lines[] = { "[a",	"[]",	    "[a \"b]", "k = \"open",
					     "k = \\q", "k: value", "= value", "\xff\xfe[" };

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		__autofree char *text = xasprintf("[s]\r\n%s\r\nk = v\r\n", lines[i]);
		struct config config = { 0 };
		struct error err;

		CHECK_EQ(parse(&config, text, &err), -EINVAL);
		CHECK(!strncmp(err.text, "rc:2: ", 6));
		config__exit(&config);
	}
}

#define ANY(...)                                                      \
	({                                                            \
		static const char *const choices[] = { __VA_ARGS__ }; \
		choices[test__random(&seed, ARRAY_SIZE(choices))];    \
	})
#define BLANKS ANY("", " ", "\t", "  \t")
#define END    ANY("\n", "\r\n", "\r", " # note\n", ";[x]\r\n", "\n\n")

static void test_spellings(void)
{
	u64 seed = 1;

	for (int round = 0; round < 2000; round++) {
		const char *const pieces[] = {
			ANY("", "\xef\xbb\xbf"),
			BLANKS,
			"[",
			BLANKS,
			ANY("report", "Report"),
			BLANKS,
			"]",
			END,
			BLANKS,
			ANY("sort_order", "SORT_ORDER"),
			BLANKS,
			"=",
			BLANKS,
			ANY("sym, dso", "\"sym, dso\"", "sym,\\\n dso"),
			BLANKS,
			round % 2 ? END : "",
		};
		struct config config = { 0 };
		struct buf text = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
			buf__puts(&text, pieces[i]);
		CHECK(!parse(&config, buf__str(&text), NULL));
		CHECK_EQ(config.settings.nr, 1);
		CHECK_STR(config.settings.items->name, "report.sort_order");
		CHECK_STR(config.settings.items->value, "sym, dso");
		config__exit(&config);
		buf__exit(&text);
	}
}

DEFINE_SUITE("Configuration files", { "values", test_values }, { "mistakes", test_mistakes },
	     { "however they are typed", test_spellings });
