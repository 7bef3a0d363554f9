// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/guard/guard.h"

char **env__find(char *const *env, const char *name)
{
	size_t len = strlen(name);

	for (; env && *env; env++) {
		if (!strncmp(*env, name, len) && (*env)[len] == '=')
			return (char **)env;
	}
	return NULL;
}

const char *env__value(char *const *env, const char *name)
{
	char **slot = env__find(env, name);

	return slot ? *slot + strlen(name) + 1 : "";
}

void env__unset(char **env, const char *name)
{
	for (char **slot = env__find(env, name); slot && *slot; slot++)
		slot[0] = slot[1];
}

bool env__remove(char **env, const char *name, const char *words)
{
	char *value = (char *)env__value(env, name), *start = *words ? strstr(value, words) : NULL;
	size_t size = strlen(words), rest;

	if (!start)
		return false;
	if (!start[size] && start == value) {
		env__unset(env, name);
		return true;
	}
	start -= !start[size];
	rest = strlen(start + ++size);
	memmove(start, start + size, rest);
	memset(start + rest, 0, size);
	return true;
}

void env__prepend(const char *name, const char *options, char separator)
{
	const char *value = env__value(environ, name);
	char *changed = malloc(strlen(options) + strlen(value) + 2), *end;

	if (!changed)
		return;
	end = stpcpy(changed, options);
	if (*value)
		*end++ = separator;
	stpcpy(end, value);
	setenv(name, changed, 1);
	free(changed);
}

bool env__has(const char *name, const char *const *parts)
{
	return str__contains_any(env__value(environ, name), parts);
}
