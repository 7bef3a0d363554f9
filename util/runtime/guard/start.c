// SPDX-License-Identifier: GPL-2.0-only
/* What the guard does as a process starts: each runtime gets the switches that are safe for it. */
#include "runtime/guard/guard.h"

#define GUARD_ROW(NAME, folder) [RUNTIME_##NAME] = &folder##_guard,

char guard_path[PATH_MAX];

const struct guard_ops *guard__ops(enum runtime runtime)
{
	static const struct guard_ops *const guards[NR_RUNTIMES] = { RUNTIME_TABLE(GUARD_ROW) };
	static const struct guard_ops nothing;

	return guards[runtime] ?: &nothing;
}

void guard__report(enum runtime runtime, unsigned int note)
{
	char name[] = GUARD_REPORT_NAME "aa";
	void *page;

	guard_report__encode((struct guard_report){ .runtime = runtime, .note = note },
			     name + strlen(GUARD_REPORT_NAME));
	page = map_memfd_as_code(name);
	if (page != MAP_FAILED)
		munmap(page, 1);
}

void guard__strip(char **env)
{
	for_each_runtime(runtime) {
		if (guard__ops(runtime)->strip)
			guard__ops(runtime)->strip(env);
	}
}

static bool find_own_path(void)
{
	const char *list = env__value(environ, "LD_PRELOAD"), *start = strstr(list, "/" JIT_GUARD),
		   *end;

	if (!start)
		return false;
	end = start + strlen("/" JIT_GUARD);
	while (start > list && start[-1] != ':' && start[-1] != ' ')
		start--;
	if (end - start >= PATH_MAX)
		return false;
	memcpy(guard_path, start, end - start);
	return true;
}

static bool is_loaded_just_once(void)
{
	const char *list = env__value(environ, "LD_PRELOAD");
	size_t len = strlen(JUST_THIS_ONCE ":");

	return !strncmp(list, JUST_THIS_ONCE ":", len) && !strcmp(list + len, guard_path);
}

static void guard_runtimes(const char *const *args)
{
	/* A script that finds a variable set does not give it its default. */
	guard__strip(environ);
	env__remove(environ, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
	if (is_loaded_just_once())
		env__unset(environ, "LD_PRELOAD");
	for_each_runtime(runtime) {
		if (guard__ops(runtime)->start)
			guard__ops(runtime)->start(args);
	}
}

/* Only glibc passes arguments to a constructor. */
__attribute__((constructor)) static void guard_start(int argc __attribute__((unused)),
						     const char *const *argv)
{
	int saved = errno;

	guard__prepare_exec();
	guard__prepare_marker();
	if (find_own_path())
		guard_runtimes(gnu_get_libc_version && argv ? argv : (const char *[]){ NULL });
	errno = saved;
}

/* For a program that is not started through execve(). */
__exported const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return ASAN_ALLOW_PRELOAD;
}
