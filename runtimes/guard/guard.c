// SPDX-License-Identifier: GPL-2.0-only
/*
 * record --jit preloads this into every process of its command. Whether a switch is safe depends on
 * where and how a runtime starts, which is known only then: so the guard sets or removes it there.
 *
 * It runs inside other people's programs. So it prints nothing, asks for no version of any symbol,
 * which lets any C library load it, and allocates only in a process whose switches it changes.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/jit-guard.h"

#define __weak	   __attribute__((weak))
#define __exported __attribute__((visibility("default")))

/* The option tells our setting from the user's own. */
#define AGENT_BEFORE "-agentpath:"
#define AGENT_AFTER  JVM_AGENT "=guarded"
/* Of an environment that is copied on the stack. */
#define MAX_SETTINGS 4096
#define MAX_SETTING  8192

/* Each is there only in its runtime, or its C library. */
extern char node_module_register[] __weak, JLI_Launch[] __weak, gnu_get_libc_version[] __weak;
/* Before glibc 2.34 it is in a library that few programs have. */
#pragma weak dlsym

static char own_path[PATH_MAX];
static int (*next_execve)(const char *, char *const[], char *const[]);
static int (*next_execv)(const char *, char *const[]);
static int (*next_execvp)(const char *, char *const[]);

static void report(enum guard_report what)
{
	char name[] = GUARD_REPORT_NAME "0";
	void *page;
	int fd;

	name[sizeof(name) - 2] += what;
	fd = (int)syscall(SYS_memfd_create, name, MFD_CLOEXEC);
	if (fd < 0)
		return;
	page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (page != MAP_FAILED)
		munmap(page, 1);
	close(fd);
}

/* Copies @text to @out with the @size bytes at @old replaced. */
static char *splice_text(char *out, const char *text, const char *old, size_t size, const char *new)
{
	stpcpy(stpcpy(mempcpy(out, text, old - text), new), old + size);
	return out;
}

/* Likewise, with the word at @old gone, and one separator beside it. */
static char *drop_word(char *out, const char *text, const char *old, size_t size)
{
	if (old[size])
		return splice_text(out, text, old, size + 1, "");
	if (old > text && old[-1] != '=')
		return splice_text(out, text, old - 1, size + 1, "");
	return splice_text(out, text, old, size, "");
}

static const char *env__find(const char *name, const char *text)
{
	return strstr(getenv(name) ?: "", text);
}

/* False if @old is not there. An empty @new removes it. */
static bool env__replace(const char *name, const char *old, const char *new)
{
	const char *value = getenv(name), *found = value ? strstr(value, old) : NULL;
	char *changed = found ? malloc(strlen(value) + strlen(new) + 1) : NULL;

	if (changed)
		setenv(name,
		       *new ? splice_text(changed, value, found, strlen(old), new) :
			      drop_word(changed, value, found, strlen(old)),
		       1);
	free(changed);
	return found;
}

/* Ours come first, so that the user's own options win. */
static void env__prepend(const char *name, const char *options)
{
	const char *value = getenv(name) ?: "";
	char *changed = malloc(strlen(options) + strlen(value) + 2);

	if (!changed)
		return;
	stpcpy(stpcpy(stpcpy(changed, options), *value ? " " : ""), value);
	setenv(name, changed, 1);
	free(changed);
}

static bool args__have(char *const *args, const char *text)
{
	for (; args && *args; args++) {
		if (strstr(*args, text))
			return true;
	}
	return false;
}

/* If Node.js cannot write to its working directory, it dies or logs to standard output. */
static void guard_node(char *const *args)
{
	env__replace("NODE_OPTIONS", NODE_SWITCHES, "");
	if (env__find("NODE_OPTIONS", "--perf-"))
		report(GUARD_NODE_USERS_OWN);
	if (!can_create_files())
		report(GUARD_NODE_UNWRITABLE);
	else if (env__find("NODE_OPTIONS", "jitless") || args__have(args, "--jitless"))
		report(GUARD_NODE_JITLESS);
	else
		env__prepend("NODE_OPTIONS", NODE_SWITCHES);
}

/* An emulator without the JIT refuses the switch. */
static void guard_erlang(char *const *args)
{
	if (args && args[0] && strstr(args[0], "/erlexec") &&
	    (args__have(args, "-emu_flavor") || env__find("ERL_FLAGS", "-emu_flavor")) &&
	    env__replace("ERL_AFLAGS", ERLANG_SWITCHES, ""))
		report(GUARD_ERLANG_NO_JIT);
}

/*
 * A JVM that cannot open its agent does not start. So only a JVM that has just found the agent is
 * told of it, and what it passes on to its children asks for a perf map again.
 */
static void guard_jvm(char *const *args)
{
	const char *name = "JAVA_TOOL_OPTIONS";
	char option[sizeof(AGENT_BEFORE AGENT_AFTER) + PATH_MAX], *path, *file;

	path = stpcpy(option, AGENT_BEFORE);
	file = stpcpy(path, own_path) - strlen(JIT_GUARD);
	stpcpy(file, AGENT_AFTER);
	env__replace(name, option, JVM_MAP_SWITCHES);
	if (!JLI_Launch || env__find(name, "jvmti.so") || args__have(args, "jvmti.so") ||
	    strpbrk(own_path, "=\"'"))
		return;
	stpcpy(file, JVM_AGENT);
	if (access(path, R_OK))
		return;
	stpcpy(file, AGENT_AFTER);
	if (!env__replace(name, JVM_MAP_SWITCHES, option)) {
		env__prepend(name, option);
		env__prepend(name, JVM_FRAME_POINTER);
	}
}

static bool find_own_path(void)
{
	const char *list = getenv("LD_PRELOAD") ?: "", *start = strstr(list, "/" JIT_GUARD), *end;

	if (!start)
		return false;
	end = start + strlen("/" JIT_GUARD);
	while (start > list && start[-1] != ':' && start[-1] != ' ')
		start--;
	if (end - start >= PATH_MAX)
		return false;
	memcpy(own_path, start, end - start);
	return true;
}

/* Only glibc passes arguments to a constructor. */
__attribute__((constructor)) static void guard_start(int argc __attribute__((unused)), char **argv)
{
	char *const *args = gnu_get_libc_version ? argv : NULL;
	int saved = errno;

	if (dlsym) {
		next_execve = dlsym(RTLD_NEXT, "execve");
		next_execv = dlsym(RTLD_NEXT, "execv");
		next_execvp = dlsym(RTLD_NEXT, "execvp");
	}
	if (find_own_path()) {
		if (node_module_register)
			guard_node(args);
		guard_erlang(args);
		guard_jvm(args);
	}
	errno = saved;
}

static bool is_hidden(void)
{
	return *own_path && access(own_path, R_OK);
}

/* Where @word is in @setting, if that is of the variable @name, which includes the "=". */
static const char *setting__find(const char *setting, const char *name, const char *word)
{
	return !strncmp(setting, name, strlen(name)) && strlen(setting) < MAX_SETTING ?
		       strstr(setting, word) :
		       NULL;
}

static int plain_execve(const char *path, char *const args[], char *const env[])
{
	return next_execve ? next_execve(path, args, env) :
			     (int)syscall(SYS_execve, path, args, env);
}

/*
 * After a change of root, mounts or user, the next program could not load the guard, and its loader
 * would complain. So the guard takes itself out, with what is unsafe here. This may be the child of
 * a vfork, so it changes only the stack.
 */
static int exec_unguarded(int (*exec)(const char *, char *const[], char *const[]), const char *path,
			  char *const args[], char *const env[])
{
	size_t nr = 0;
	char **copy;

	while (env && env[nr])
		nr++;
	if (!nr || nr > MAX_SETTINGS)
		return exec(path, args, env);
	copy = memcpy(alloca((nr + 1) * sizeof(*copy)), env, (nr + 1) * sizeof(*copy));
	for (size_t i = 0; i < nr; i++) {
		const char *self = setting__find(env[i], "LD_PRELOAD=", own_path);
		const char *node = setting__find(env[i], "NODE_OPTIONS=", NODE_SWITCHES);

		if (!self && (!node || can_create_files()))
			continue;
		copy[i] = drop_word(alloca(strlen(env[i]) + 1), env[i], self ?: node,
				    strlen(self ? own_path : NODE_SWITCHES));
		report(self ? GUARD_HIDDEN : GUARD_HIDDEN_UNWRITABLE);
	}
	return exec(path, args, copy);
}

__exported int execve(const char *path, char *const argv[], char *const envp[])
{
	return is_hidden() ? exec_unguarded(plain_execve, path, argv, envp) :
			     plain_execve(path, argv, envp);
}

__exported int execv(const char *path, char *const argv[])
{
	return next_execv && !is_hidden() ? next_execv(path, argv) : execve(path, argv, environ);
}

__exported int execvp(const char *file, char *const argv[])
{
	if (is_hidden())
		return exec_unguarded(execvpe, file, argv, environ);
	return next_execvp ? next_execvp(file, argv) : execvpe(file, argv, environ);
}

/* For a program whose ASAN_OPTIONS were replaced on the way. */
__exported const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return ASAN_ALLOW_PRELOAD;
}
