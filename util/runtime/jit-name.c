// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jit-name.h"

#include <ctype.h>

#include "base/str.h"

#define DIGITS "0123456789"

#define after(text, ...) str__after_any(text, (const char *const[]){ __VA_ARGS__, NULL })

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

static bool jit_name__set_stub(struct jit_name *name)
{
	name->tier = "builtin";
	name->of_language = false;
	return true;
}

/* "JS:*inner /app/hot.js:13:15", where the marks after the colon give the tier. */
static bool parse_v8(const char *symbol, struct arena *arena, struct jit_name *name)
{
	static const char *const tiers[] = { "interpreted", "baseline", "maglev", "turbofan" };
	static const char marks[] = "~^+*";
	const char *rest = after(symbol, "JS:", "LazyCompile:", "Function:", "Script:", "Eval:",
				 "InterpretedFunction:");
	const char *mark;

	if (!rest)
		return after(symbol, "Builtin:", "BytecodeHandler:", "Stub:", "Handler:") &&
		       jit_name__set_stub(name);
	/* An "o" before the mark is for code that is entered in the middle of a loop. */
	rest += rest[0] == 'o' && (rest[1] == '+' || rest[1] == '*');
	mark = *rest ? strchr(marks, *rest) : NULL;
	if (mark) {
		name->tier = tiers[mark - marks];
		rest += 1 + (rest[1] == '\'');
	}
	name->name = *rest == ' ' || !*rest ? arena__printf(arena, "(anonymous)%s", rest) : rest;
	return true;
}

/* A function and its file, which @separator parts, as V8 has them. */
static const char *name_then_file(const char *text, const char *separator, struct arena *arena)
{
	return separator ? arena__printf(arena, "%.*s %s", (int)(separator - text), text,
					 separator + 1) :
			   text;
}

/* "py::Class.inner:/app/hot.py" */
static bool parse_python(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = after(symbol, "py::");

	if (!rest)
		return false;
	name->name = name_then_file(rest, strchr(rest, ':'), arena);
	name->tier = "interpreted";
	return true;
}

/* "[JIT] inner@/app/hot.rb:1" and "zjit::inner@/app/hot.rb:2"; the rest are stubs. */
static bool parse_ruby(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = after(symbol, "[JIT] ", "zjit::");

	if (!rest)
		return false;
	if (!strchr(rest, '@'))
		return jit_name__set_stub(name);
	/* The operators +@ and -@ have one of their own. */
	name->name = name_then_file(rest, strchr(rest + (after(rest, "+@@", "-@@") ? 2 : 0), '@'),
				    arena);
	name->tier = *symbol == 'z' ? "zjit" : "yjit";
	return true;
}

/* "TRACE-1$inner$4" (a side trace is "TRACE-2-1-0$inner$5"), "JIT$inner" and "JIT$$stub" */
static bool parse_php(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = after(symbol, "TRACE-"), *line = strrchr(symbol, '$');

	if (after(symbol, "JIT$$", "jit$$"))
		return jit_name__set_stub(name);
	if (after(symbol, "JIT$")) {
		*name = (struct jit_name){ symbol + strlen("JIT$"), "function", true };
		return true;
	}
	rest = rest ? rest + strspn(rest, DIGITS "-") : "";
	if (*rest++ != '$' || line <= rest || !is_number(line + 1))
		return false;
	*name = (struct jit_name){ arena__strndup(arena, rest, line - rest), "trace", true };
	return true;
}

/* "julia_inner_13", and the wrappers around it */
static bool parse_julia(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = after(symbol, "julia_", "japi1_", "japi3_"), *number;

	if (!rest)
		return after(symbol, "jfptr_", "jlcapi_", "tojlinvoke", "jlplt_") &&
		       jit_name__set_stub(name);
	number = strrchr(rest, '_');
	if (!number || number == rest || !is_number(number + 1))
		return false;
	name->name = arena__strndup(arena, rest, number - rest);
	return true;
}

/* "instance int64 [hot] App.Hot::Inner(int32)[OptimizedTier1]" */
static bool parse_dotnet(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *colons = strstr(symbol, "::"), *type = NULL, *end = symbol + strlen(symbol);
	const char *tier = strrchr(symbol, '['), *method;

	if (after(symbol, "stub ", "stub<", "GenerateResolveStub", "GenerateDispatchStub",
		  "GenerateLookupStub"))
		return jit_name__set_stub(name);
	/* The last assembly before the method is its own: a return type may name another. */
	for (const char *at = symbol; colons && (at = strstr(at, "] ")) && at < colons; at++)
		type = at + 2;
	if (!type || !strchr(colons, '('))
		return false;
	if (tier > colons && tier[-1] == ')' && end[-1] == ']') {
		name->tier = arena__strndup(arena, tier + 1, end - tier - 2);
		end = tier;
	}
	method = colons + 2;
	name->name = arena__printf(arena, "%.*s.%.*s", (int)(colons - type), type,
				   (int)(end - method), method);
	name->of_language = !str__starts(method, "IL_STUB_");
	return true;
}

/* "hot:inner/2", with "$" in front in a map, and perhaps with "-CodeInfoPrologue" behind */
static bool parse_erlang(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = symbol + (*symbol == '$'), *arity = strrchr(rest, '/');
	size_t digits = arity ? strspn(arity + 1, DIGITS) : 0;

	if (after(rest, "global::", "erts_beamasm:") || str__ends(rest, "::codeHeader") ||
	    str__ends(rest, "::codeFooter")) {
		name->name = rest;
		return jit_name__set_stub(name);
	}
	if (!digits || !memchr(rest, ':', arity - rest) ||
	    (arity[1 + digits] && strcmp(arity + 1 + digits, "-CodeInfoPrologue")))
		return false;
	name->name = arena__strndup(arena, rest, arity + 1 + digits - rest);
	return true;
}

/* A JVM's own map has "long app.Hot.inner(int)", and its stubs by their bare names. */
static bool parse_jvm(const char *symbol, struct arena *arena __maybe_unused, struct jit_name *name)
{
	const char *space = strchr(symbol, ' '), *open = strchr(symbol, '(');

	if (!strcmp(symbol, "Interpreter")) {
		*name = (struct jit_name){ symbol, "interpreted", false };
		return true;
	}
	if (after(symbol, "StubRoutines", "I2C/C2I", "vtable stub", "itable stub", "vtable chunks",
		  "MethodHandles adapters", "InlineCacheBuffer") ||
	    str__ends(symbol, "Blob"))
		return jit_name__set_stub(name);
	if (!space || !open || open < space || !str__ends(open, ")") || !isalpha((u8)*symbol) ||
	    memchr(space + 1, ' ', open - space - 1) || !memchr(space, '.', open - space) ||
	    memchr(symbol, ':', open - symbol))
		return false;
	name->name = space + 1;
	return true;
}

static bool (*const parsers[])(const char *, struct arena *, struct jit_name *) = {
	parse_v8,    parse_python, parse_ruby,	 parse_php,
	parse_julia, parse_dotnet, parse_erlang, parse_jvm,
};

void jit_name__parse(const char *symbol, struct arena *arena, struct jit_name *name)
{
	*name = (struct jit_name){ symbol, NULL, true };
	for (size_t i = 0; i < ARRAY_SIZE(parsers) && !parsers[i](symbol, arena, name); i++)
		;
}

const char *jit_name__lasting(const char *name, struct arena *arena)
{
	const char *path = strstr(name, " /") ?: strstr(name, " file://");
	const char *space = path ?: strrchr(name, ' '), *file, *end = name + strlen(name);

	if (!space)
		return name;
	file = path ? str__basename(path) : space + 1;
	for (int numbers = 0; numbers < 2; numbers++) {
		const char *colon = memrchr(file, ':', end - file);

		if (colon && colon + 1 < end && colon + 1 + strspn(colon + 1, DIGITS) == end)
			end = colon;
	}
	return arena__printf(arena, "%.*s%.*s", (int)(space - name) + (end > file), name,
			     (int)(end - file), file);
}
