// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jit-name.h"

#include "base/str.h"
#include "runtime/runtime.h"

bool jit_name__parse(const char *symbol, runtime_set runtimes, struct arena *arena,
		     struct jit_name *name)
{
	*name = (struct jit_name){ .name = symbol,
				   .runtime = runtime_set__first(runtimes),
				   .of_language = true };
	if (!strcmp(symbol, GAP_NAME) || !strcmp(symbol, UNMATCHED_NAME)) {
		name->of_language = false;
		return true;
	}
	for (; runtimes; runtimes &= runtimes - 1) {
		const struct runtime_ops *ops = runtime__ops(runtime_set__first(runtimes));

		if (ops->parse_name && ops->parse_name(symbol, arena, name)) {
			name->runtime = runtime_set__first(runtimes);
			return true;
		}
	}
	return false;
}

const char *jit_name__lasting(const char *name, struct arena *arena)
{
	const char *path = strstr(name, " /") ?: strstr(name, " file://");
	const char *space = path ?: strrchr(name, ' '), *file, *end = name + strlen(name);

	if (!space)
		return name;
	/* In the place of a file there may be a hash of the function's source. */
	if (!path && space[1] == '#')
		return arena__strndup(arena, name, space - name);
	file = path ? str__basename(path) : space + 1;
	for (int numbers = 0; numbers < 2; numbers++) {
		const char *colon = memrchr(file, ':', end - file);

		if (colon && colon + 1 < end && colon + 1 + strspn(colon + 1, DIGITS) == end)
			end = colon;
	}
	return arena__printf(arena, "%.*s%.*s", (int)(space - name) + (end > file), name,
			     (int)(end - file), file);
}

bool jit_name__mark_stub(struct jit_name *name)
{
	name->tier = "builtin";
	name->of_language = false;
	return true;
}

const char *jit_name__with_file(const char *text, const char *separator, struct arena *arena)
{
	if (!separator)
		return text;
	return arena__printf(arena, "%.*s %s", (int)(separator - text), text, separator + 1);
}
