// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the guard passes on to the next program. This may be the child of a vfork, so it changes
 * only the stack.
 */
#include <alloca.h>
#include <sys/syscall.h>

#include "guard.h"

/* Past these an environment is passed on as it is. */
#define MAX_SETTINGS 4096
#define MAX_SETTING  8192

typedef int (*exec_fn)(const char *, char *const[], char *const[]);

static const char *const edited[] = { "LD_PRELOAD", "ASAN_OPTIONS", "NODE_OPTIONS",
				      "JAVA_TOOL_OPTIONS" };

#define NR_EDITED (sizeof(edited) / sizeof(*edited))

static exec_fn next_execve;
static int (*next_execv)(const char *, char *const[]);
static int (*next_execvp)(const char *, char *const[]);

void guard__prepare_exec(void)
{
	next_execve = find_next(execve);
	next_execv = find_next(execv);
	next_execvp = find_next(execvp);
}

/* A copy with a free slot for each edited setting, and the room for their text. */
struct draft {
	char **env;
	char *room;
};

static void draft__set(struct draft *draft, const char *name, const char *first, char separator,
		       const char *second)
{
	char **slot = env__find(draft->env, name), *end;

	if (!slot) {
		for (slot = draft->env; *slot;)
			slot++;
		slot[1] = NULL;
	}
	end = stpcpy(stpcpy(stpcpy(draft->room, name), "="), first);
	if (*first && *second)
		*end++ = separator;
	*slot = draft->room;
	draft->room = stpcpy(end, second) + 1;
}

static void draft__append(struct draft *draft, const char *name, const char *item)
{
	if (!strstr(env__value(draft->env, name), item))
		draft__set(draft, name, env__value(draft->env, name), ':', item);
}

static void draft__prepend(struct draft *draft, const char *name, const char *options)
{
	draft__set(draft, name, options, ' ', env__value(draft->env, name));
}

/* After a change of root, mounts or user. */
static bool is_hidden(void)
{
	return access(guard.path, R_OK) || is_noexec(guard.path);
}

/* Its loader would complain of the guard. It gets what is safe here, and may not stay so. */
static void draft__leave_for_good(struct draft *draft)
{
	guard__report(GUARD_HIDDEN);
	if (!strstr(env__value(draft->env, "JAVA_TOOL_OPTIONS"), "jvmti.so"))
		draft__prepend(draft, "JAVA_TOOL_OPTIONS", JVM_FALLBACK);
	if (can_create_files(".") && can_create_files("/tmp") && !is_noexec("."))
		draft__prepend(draft, "NODE_OPTIONS", NODE_SWITCHES);
	else
		guard__report(GUARD_HIDDEN_UNWRITABLE);
}

/* Only the guard gives these their switches. */
static bool needs_guard(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	return !strcmp(name, "node") || !strcmp(name, "nodejs") || !strcmp(name, "java");
}

static void draft__edit(struct draft *draft, const char *path)
{
	/* A script that preloads a library of its own keeps the guard; an empty list drops it. */
	if (*env__value(draft->env, "LD_PRELOAD") && !is_hidden()) {
		draft__append(draft, "LD_PRELOAD", guard.path);
		draft__append(draft, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
		return;
	}
	if (needs_guard(path) && !is_hidden()) {
		draft__set(draft, "LD_PRELOAD", JUST_THIS_ONCE, ':', guard.path);
		return;
	}
	guard__strip(draft->env);
	if (env__remove(draft->env, "LD_PRELOAD", guard.path))
		draft__leave_for_good(draft);
}

static int exec_edited(exec_fn exec, const char *path, char *const args[], char *const env[])
{
	size_t nr = 0,
	       size = strlen(guard.path) + sizeof(ASAN_ALLOW_PRELOAD NODE_SWITCHES JVM_FALLBACK);
	struct draft draft;

	while (env && env[nr])
		nr++;
	/* Each is copied, and then added to at most once. */
	for (size_t i = 0; i < NR_EDITED; i++)
		size += 2 * (strlen(edited[i]) + strlen(env__value(env, edited[i])) + sizeof("= "));
	if (!*guard.path || !path || nr > MAX_SETTINGS || size > NR_EDITED * MAX_SETTING)
		return exec(path, args, env);
	draft = (struct draft){ alloca((nr + NR_EDITED + 1) * sizeof(char *)), alloca(size) };
	for (size_t i = 0; i < nr; i++)
		draft.env[i] = env[i];
	draft.env[nr] = NULL;
	for (size_t i = 0; i < NR_EDITED; i++) {
		if (env__find(env, edited[i]))
			draft__set(&draft, edited[i], env__value(env, edited[i]), ' ', "");
	}
	draft__edit(&draft, path);
	return exec(path, args, draft.env);
}

static int plain_execve(const char *path, char *const args[], char *const env[])
{
	return next_execve ? next_execve(path, args, env) :
			     (int)syscall(SYS_execve, path, args, env);
}

/* The two that take no environment go their own way if they can, past any other preload. */
static bool stays_guarded(void)
{
	return !*guard.path ||
	       (strstr(env__value(environ, "LD_PRELOAD"), guard.path) && !is_hidden());
}

__exported int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec_edited(plain_execve, path, argv, envp);
}

__exported int execv(const char *path, char *const argv[])
{
	return next_execv && stays_guarded() ? next_execv(path, argv) :
					       exec_edited(plain_execve, path, argv, environ);
}

__exported int execvp(const char *file, char *const argv[])
{
	return next_execvp && stays_guarded() ? next_execvp(file, argv) :
						exec_edited(execvpe, file, argv, environ);
}
