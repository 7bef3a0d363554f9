// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle.h"

#include "base/buf.h"
#include "base/str.h"
#include "object/demangle-helper.h"

#define UPPERCASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BASE_62	  DIGITS UPPERCASE "abcdefghijklmnopqrstuvwxyz"

/* With no more than these in a name, libiberty takes milliseconds at worst. */
#define MAX_SUBSTITUTIONS 30
#define MAX_CONVERSIONS	  8
#define MAX_BINDER_DIGITS 2
/* Its depth of recursion is limited for Rust, whose names are often long. */
#define MAX_SHORT_RUST_NAME 8192

/* Counts what looks like @prefix, a number of at least @least @digits, and an underscore. */
static size_t count_numbers(const char *name, char prefix, const char *digits, size_t least)
{
	size_t nr = 0;

	for (const char *at = name; (at = strchr(at, prefix)); at++) {
		size_t len = strspn(at + 1, digits);

		nr += len >= least && at[1 + len] == '_';
	}
	return nr;
}

static size_t count_words(const char *name, const char *word)
{
	size_t nr = 0;

	for (const char *at = name; (at = strstr(at, word)); at++)
		nr++;
	return nr;
}

/*
 * The limit on output bounds all the work that prints something. These do not: the search for a
 * pack, which follows every substitution; a conversion's type, which is parsed twice; and the
 * lifetimes of a Rust binder in a part that is skipped. D and Ada have no limit at all.
 */
static bool mangled__is_harmless(const struct mangled *mangled)
{
	const char *name = mangled->name;

	if (strlen(name) >
	    (mangled->mangling == MANGLING_RUST ? MAX_SHORT_RUST_NAME : MAX_SHORT_NAME))
		return false;
	if (mangled->mangling == MANGLING_RUST)
		return !count_numbers(name, 'G', BASE_62, MAX_BINDER_DIGITS + 1);
	if (mangled->mangling != MANGLING_ITANIUM || count_words(name, "cv") > MAX_CONVERSIONS)
		return false;
	return count_numbers(name, 'S', DIGITS UPPERCASE, 0) <= MAX_SUBSTITUTIONS ||
	       !(strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ") ||
		 strstr(name, "sP"));
}

/* @ends are the characters at which a version, or the suffix of a compiler's clone, begins. */
static const char *demangle_as(const char *name, enum mangling mangling, const char *ends,
			       bool with_params, struct arena *arena)
{
	__autofree char *bare = xstrndup(name, strcspn(name, ends));
	const struct mangled mangled = { bare, mangling, with_params };
	__autofree char *text = mangled__is_harmless(&mangled) ? mangled__expand(&mangled) :
								 mangled__expand_apart(&mangled);

	if (!text)
		return name;
	return str__ends(name, "@plt") ? arena__printf(arena, "%s@plt", text) :
					 arena__strdup(arena, text);
}

/* Returns what follows the mark that ends the name of an OCaml module at @pos, or NULL. */
static const char *ocaml_separator(const char *pos)
{
	if (*pos == '$' && (hex_digit(pos[1]) < 0 || hex_digit(pos[2]) < 0))
		return pos + 1;
	return str__after(pos, "__", ".");
}

/* "camlShapes__$2b_271" is Shapes.+_271. A name without a module is some C function's. */
static const char *demangle_ocaml(const char *name, struct arena *arena)
{
	const char *pos = name + strlen("caml");
	bool has_module = false;
	struct buf out = { 0 };

	while (*pos) {
		const char *next = ocaml_separator(pos);

		if (next) {
			buf__putc(&out, '.');
			has_module = true;
			pos = next;
		} else if (*pos == '$' && strncmp(pos, "$00", 3)) {
			buf__putc(&out, (char)(hex_digit(pos[1]) << 4 | hex_digit(pos[2])));
			pos += 3;
		} else {
			buf__putc(&out, *pos++);
		}
	}
	if (has_module)
		name = arena__strdup(arena, buf__str(&out));
	buf__exit(&out);
	return name;
}

const char *demangle(const char *name, bool with_params, struct arena *arena)
{
	if (str__starts(name, "caml") && name[4] >= 'A' && name[4] <= 'Z')
		return demangle_ocaml(name, arena);
	if (name[0] != '_')
		return name;
	if (name[1] == 'Z' || str__starts(name, "_GLOBAL_"))
		return demangle_as(name, MANGLING_ITANIUM, "@", with_params, arena);
	if (name[1] == 'R')
		return demangle_as(name, MANGLING_RUST, "@", with_params, arena);
	if (name[1] == 'D' && (strspn(name + 2, DIGITS) || !strcmp(name, "_Dmain")))
		return demangle_as(name, MANGLING_D, "@.", with_params, arena);
	return name;
}

const char *demangle_ada(const char *name, struct arena *arena)
{
	return demangle_as(name, MANGLING_ADA, "@.", false, arena);
}

/* Each of these returns what follows the part that it wrote, or NULL. */
static const char *java_class(const char *pos, struct buf *out)
{
	const char *end = strchr(pos, ';');

	if (*pos != 'L' || !end || end == pos + 1)
		return NULL;
	while (++pos < end)
		buf__putc(out, *pos == '/' ? '.' : *pos);
	return end + 1;
}

static const char *java_type(const char *pos, struct buf *out)
{
	static const char codes[] = "BCDFIJSVZ";
	static const char *const names[] = { "byte", "char",  "double", "float",  "int",
					     "long", "short", "void",	"boolean" };
	size_t dimensions = strspn(pos, "[");
	const char *code;

	pos += dimensions;
	code = *pos ? strchr(codes, *pos) : NULL;
	if (code)
		buf__puts(out, names[code - codes]);
	pos = code ? pos + 1 : java_class(pos, out);
	while (dimensions--)
		buf__puts(out, "[]");
	return pos;
}

static bool java_method(const char *name, struct buf *out)
{
	const char *method = java_class(name, out), *pos = method ? strchr(method, '(') : NULL;
	size_t len;

	if (!pos)
		return false;
	buf__putc(out, '.');
	buf__add(out, method, ++pos - method);
	for (bool first = true; *pos != ')'; first = false) {
		buf__puts(out, first ? "" : ", ");
		pos = java_type(pos, out);
		if (!pos)
			return false;
	}
	buf__putc(out, ')');
	/* The return type must be there, but is not shown. */
	len = out->len;
	pos = java_type(pos + 1, out);
	out->len = len;
	return pos && !*pos;
}

const char *demangle_java(const char *name, struct arena *arena)
{
	struct buf out = { 0 };

	if (java_method(name, &out))
		name = arena__strdup(arena, buf__str(&out));
	buf__exit(&out);
	return name;
}
