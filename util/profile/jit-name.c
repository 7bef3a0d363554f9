// SPDX-License-Identifier: GPL-2.0-only
#include "profile/jit-name.h"

#include "base/str.h"

/* "JS:*inner /app/hot.js:13:15", where the marks after the colon give the tier. */
static bool parse_v8(const char *symbol, struct arena *arena, struct jit_name *name)
{
	static const char *const functions[] = {
		"JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"
	};
	static const char *const stubs[] = { "Builtin:", "BytecodeHandler:", "Stub:", "Handler:" };
	static const char *const tiers[] = { "interpreted", "baseline", "maglev", "turbofan" };
	static const char marks[] = "~^+*";
	const char *rest = NULL, *mark;

	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++) {
		if (str__starts(symbol, stubs[i])) {
			*name = (struct jit_name){ symbol, "builtin", false };
			return true;
		}
	}
	for (size_t i = 0; !rest && i < ARRAY_SIZE(functions); i++)
		rest = str__starts(symbol, functions[i]) ? symbol + strlen(functions[i]) : NULL;
	if (!rest)
		return false;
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

static bool (*const parsers[])(const char *, struct arena *, struct jit_name *) = {
	parse_v8,
};

void jit_name__parse(const char *symbol, struct arena *arena, struct jit_name *name)
{
	*name = (struct jit_name){ symbol, NULL, true };
	for (size_t i = 0; i < ARRAY_SIZE(parsers) && !parsers[i](symbol, arena, name); i++)
		;
}
