// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the guard passes on to the next program. This may be the child of a vfork, so it changes
 * only the stack.
 */
#include <alloca.h>
#include <sys/syscall.h>

#include "runtime/guard/guard.h"

/* Past these an environment is passed on as it is. */
#define MAX_SETTINGS	4096
#define MAX_EDITED_TEXT 32768

typedef int (*exec_fn)(const char *, char *const[], char *const[]);

/* The guard's own variables, and one for each runtime. */
#define MAX_EDITED (2 + NR_RUNTIMES)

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

/* After a change of root, mounts or user. */
static bool is_hidden(void)
{
	return access(guard_path, R_OK) || is_noexec(guard_path);
}

/* Its loader would complain of the guard. It gets what is safe here, and may not stay so. */
static void draft__leave_for_good(struct draft *draft)
{
	for_each_runtime(runtime) {
		const struct guard_ops *ops = guard__ops(runtime);
		const char *switches = ops->fall_back ? ops->fall_back(draft->env) : NULL;

		if (switches)
			draft__set(draft, ops->variable, switches, ' ',
				   env__value(draft->env, ops->variable));
	}
}

static bool needs_guard(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	for_each_runtime(runtime) {
		if (guard__ops(runtime)->programs &&
		    str__is_any(name, guard__ops(runtime)->programs))
			return true;
	}
	return false;
}

static void draft__edit(struct draft *draft, const char *path)
{
	/* A script that preloads a library of its own keeps the guard; an empty list drops it. */
	if (*env__value(draft->env, "LD_PRELOAD") && !is_hidden()) {
		draft__append(draft, "LD_PRELOAD", guard_path);
		draft__append(draft, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
		return;
	}
	if (needs_guard(path) && !is_hidden()) {
		draft__set(draft, "LD_PRELOAD", JUST_THIS_ONCE, ':', guard_path);
		return;
	}
	guard__strip(draft->env);
	if (env__remove(draft->env, "LD_PRELOAD", guard_path))
		draft__leave_for_good(draft);
}

/* Fills @names with the variables whose text may change, and returns how many there are. */
static size_t list_edited(const char *names[MAX_EDITED])
{
	size_t nr = 0;

	names[nr++] = "LD_PRELOAD";
	names[nr++] = "ASAN_OPTIONS";
	for_each_runtime(runtime) {
		if (guard__ops(runtime)->variable)
			names[nr++] = guard__ops(runtime)->variable;
	}
	return nr;
}

static int exec_edited(exec_fn exec, const char *path, char *const args[], char *const env[])
{
	const char *edited[MAX_EDITED];
	size_t nr = 0, nr_edited = list_edited(edited);
	size_t size = strlen(guard_path) + nr_edited * MAX_FALLBACK;
	struct draft draft;

	while (env && env[nr])
		nr++;
	/* Each is copied, and then added to at most once. */
	for (size_t i = 0; i < nr_edited; i++)
		size += 2 * (strlen(edited[i]) + strlen(env__value(env, edited[i])) + sizeof("= "));
	if (!*guard_path || !path || nr > MAX_SETTINGS || size > MAX_EDITED_TEXT)
		return exec(path, args, env);
	draft.env = alloca((nr + nr_edited + 1) * sizeof(*draft.env));
	draft.room = alloca(size);
	for (size_t i = 0; i < nr; i++)
		draft.env[i] = env[i];
	draft.env[nr] = NULL;
	for (size_t i = 0; i < nr_edited; i++) {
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
	return !*guard_path ||
	       (strstr(env__value(environ, "LD_PRELOAD"), guard_path) && !is_hidden());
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
