// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/str.h"
#include "object/demangle-ada.h"
#include "object/demangle-helper.h"
#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "tests/programs.h"

static void test_languages(void)
{
	static const char *const pairs[][2] = {
		{ "camlShapes__area_270", "Shapes.area_270" },
		{ "camlStdlib__List.map_334", "Stdlib.List.map_334" },
		{ "camlShapes.$2b$2a_271", "Shapes.+*_271" },
		{ "camlShapes$volume_5", "Shapes.volume_5" },
		{ "_Dmain", "D main" },
		{ "_D6shapes3Box4areaMxFiZi", "shapes.Box.area" },
		{ "_D6shapes__T3sumTiZQhFNaNbNiNfiZi.isra.0", "shapes.sum!(int).sum" },
		{ "_D6shapes4areaFiZi@plt", "shapes.area@plt" },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		CHECK_STR(demangle(pairs[i][0], false, &arena), pairs[i][1]);
	CHECK_STR(demangle("_D6shapes4areaFiZi", true, &arena), "shapes.area(int)");
	arena__exit(&arena);
}

static void test_lookalikes(void)
{
	struct arena arena = { 0 };

	for (const char *const *name =
		     STR_LIST("caml_alloc", "camlInit", "camel__case", "dso__load", "_DYNAMIC",
			      "_D2D_draw", "_Reset", "_Zero", "_GLOBAL_OFFSET_TABLE_");
	     *name; name++)
		CHECK(demangle(*name, false, &arena) == *name);
	arena__exit(&arena);
}

/* Returns what @name is called in a file that defines the @symbols. */
static const char *name_among(const char *symbols, const char *name, struct arena *arena)
{
	struct ada_survey survey = { 0 };
	struct locator locator;
	struct dso *dso;

	test__run("printf 'char %%s;' %s | gcc -x c -shared -nostdlib - -o program", symbols);
	locator__init(&locator, NULL);
	dso = dso_elf__new(&(struct dso_id){ .path = "program" }, &locator);
	name = ada_survey__demangle(&survey, dso, name, arena);
	ada_survey__exit(&survey);
	dso__delete(dso);
	locator__exit(&locator);
	return name;
}

static void test_ada(void)
{
	const char *program = "adainit systemS shapesS";
	struct arena arena = { 0 };

	test__need("gcc");
	CHECK_STR(name_among("shapesS", "shapes__area", &arena), "shapes__area");
	CHECK_STR(name_among("__gnat_malloc", "shapes__area__2", &arena), "shapes.area");
	CHECK_STR(name_among(program, "shapes__Oadd.isra.0", &arena), "shapes.\"+\"");
	CHECK_STR(name_among(program, "_ada_draw", &arena), "draw");
	CHECK_STR(name_among(program, "list__add", &arena), "list__add");
	arena__exit(&arena);
}

static void repeat(struct buf *out, const char *text, size_t times)
{
	while (times--)
		buf__puts(out, text);
}

static void test_long_names(void)
{
	struct arena arena = { 0 };

	for (size_t nr = 300; nr <= 30000; nr *= 10) {
		struct buf name = { 0 }, plain = { 0 };

		buf__puts(&name, "_ZN4listIJ");
		repeat(&name, "3tag", nr);
		buf__puts(&name, "iEE4sortEv");
		buf__puts(&plain, "list<");
		repeat(&plain, "tag, ", nr);
		buf__puts(&plain, "int>::sort");
		CHECK(!strcmp(demangle(buf__str(&name), false, &arena), buf__str(&plain)));
		name.len = plain.len = 0;
		buf__puts(&name, "_ZN");
		repeat(&name, "4core", nr);
		buf__puts(&name, "3fmt17h0123456789abcdefE");
		repeat(&plain, "core::", nr);
		buf__puts(&plain, "fmt");
		CHECK(!strcmp(demangle(buf__str(&name), false, &arena), buf__str(&plain)));
		buf__exit(&name);
		buf__exit(&plain);
	}
	arena__exit(&arena);
}

/* Each type is a function of the one before, twice. */
static void add_doubling_types(struct buf *out)
{
	static const char digits[] = DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	repeat(out, "F", 60);
	buf__puts(out, "1a");
	for (size_t i = 0; i < 60; i++)
		buf__printf(out, "S%c%c_E", digits[i / 36], digits[i % 36]);
}

static void test_hostile_names(void)
{
	struct buf names[4] = { 0 };
	struct arena arena = { 0 };

	buf__puts(&names[0], "_Z1fI");
	repeat(&names[0], "P", 500000);
	buf__puts(&names[0], "iEvv");
	buf__puts(&names[1], "_Z1fI");
	add_doubling_types(&names[1]);
	buf__puts(&names[1], "Evv");
	buf__puts(&names[2], "_Z1fIDp");
	add_doubling_types(&names[2]);
	buf__puts(&names[2], "Evv");
	buf__puts(&names[3], "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = buf__str(&names[i]);

		CHECK(demangle(name, false, &arena) == name);
		CHECK_STR(demangle("_Dmain", false, &arena), "D main");
		buf__exit(&names[i]);
	}
	arena__exit(&arena);
}

/* Were it to keep a pipe open, whoever reads a report would wait for it to end. */
static void test_early_helper(void)
{
	const struct mangled mangled = { "_ZN1a1bEv", MANGLING_ITANIUM, false };
	__autofree char *text = NULL;
	int ends[2];
	char byte;

	CHECK(!pipe2(ends, O_NONBLOCK));
	demangle_helper__start_early();
	text = mangled__expand_apart(&mangled);
	CHECK_STR(text, "a::b");
	close(ends[1]);
	CHECK_EQ(read(ends[0], &byte, 1), 0);
	close(ends[0]);
}

DEFINE_SUITE("Manglings", { "OCaml and D", test_languages },
	     { "C that looks mangled", test_lookalikes }, { "Ada, by its file", test_ada },
	     { "any length", test_long_names }, { "hostile names", test_hostile_names },
	     { "a helper that starts early keeps no descriptor", test_early_helper });
