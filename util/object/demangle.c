// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle.h"

#include <setjmp.h>

#include "base/buf.h"
#include "base/str.h"

/* Back-references let a short name stand for an exponentially long one. */
#define MAX_DEMANGLED 65536

/* From libiberty, whose header cannot be included: it declares an xmemdup() of its own. */
#define DMGL_PARAMS 1
#define DMGL_ANSI   2
typedef void demangle_sink(const char *text, size_t len, void *ctx);
int cplus_demangle_v3_callback(const char *name, int options, demangle_sink *sink, void *ctx);
int rust_demangle_callback(const char *name, int options, demangle_sink *sink, void *ctx);

struct output {
	struct buf text;
	jmp_buf too_long;
};

static void output__add(const char *text, size_t len, void *ctx)
{
	struct output *out = ctx;

	if (out->text.len + len > MAX_DEMANGLED)
		longjmp(out->too_long, 1);
	buf__add(&out->text, text, len);
}

static bool run_demanglers(const char *name, int options, struct output *out)
{
	if (setjmp(out->too_long))
		return false;
	/* Rust's older names are valid C++ names too, so it goes first. */
	if (rust_demangle_callback(name, options, output__add, out))
		return true;
	out->text.len = 0;
	return cplus_demangle_v3_callback(name, options, output__add, out);
}

const char *demangle(const char *name, bool with_params, struct arena *arena)
{
	__autofree char *bare = NULL;
	const char *suffix;
	struct output out;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R' && !str__starts(name, "_GLOBAL_")))
		return name;
	out.text = (struct buf){ 0 };
	suffix = strchr(name, '@');
	if (suffix)
		bare = xstrndup(name, suffix - name);
	if (run_demanglers(bare ?: name, with_params ? DMGL_PARAMS | DMGL_ANSI : 0, &out)) {
		if (str__ends(name, "@plt"))
			buf__puts(&out.text, "@plt");
		name = arena__strdup(arena, buf__str(&out.text));
	}
	buf__exit(&out.text);
	return name;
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
