// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/v8.h"

#include "base/str.h"

/* "JS:*inner /app/hot.js:13:15", where the marks after the colon give the tier. */
bool v8__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	static const char *const tiers[] = { "interpreted", "baseline", "maglev", "turbofan" };
	static const char marks[] = { MARK_INTERPRETED, MARK_BASELINE, MARK_MAGLEV, MARK_TURBOFAN,
				      0 };
	const char *rest = str__after(symbol, "JS:", "LazyCompile:", "Function:", "Script:",
				      "Eval:", "InterpretedFunction:");
	const char *mark;

	/* What follows could pass for a name of any other runtime. */
	if (str__starts(symbol, "RegExp"))
		return true;
	if (!rest)
		return str__after(symbol, "Builtin:", "BytecodeHandler:", "Stub:", "Handler:") &&
		       jit_name__mark_stub(name);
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

bool v8__asks_for_files(const char *const *args)
{
	return str_list__contains_any(args, STR_LIST("--perf-prof", "--perf-basic-prof"));
}
