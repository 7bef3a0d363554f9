// SPDX-License-Identifier: GPL-2.0-only
/* What the guard does as a process starts: each runtime gets the switches that are safe for it. */
#include "format/jit-marker.h"
#include "guard.h"

/* Each is there only in its runtime, or its C library. */
extern char JLI_Launch[] __weak, JNI_CreateJavaVM[] __weak, Py_BytesMain[] __weak,
	gnu_get_libc_version[] __weak;

#define MAX_OPTION_FILE (1 << 20)

struct guard guard;

void guard__report(enum guard_report what)
{
	char name[] = GUARD_REPORT_NAME "a";
	void *page;

	name[sizeof(name) - 2] += what;
	page = map_memfd_as_code(name);
	if (page != MAP_FAILED)
		munmap(page, 1);
}

void guard__strip(char **env)
{
	env__remove(env, "NODE_OPTIONS", NODE_SWITCHES);
	env__remove(env, "JAVA_TOOL_OPTIONS", JVM_FALLBACK);
	env__remove(env, "JAVA_TOOL_OPTIONS", guard.jvm_switches);
}

/* Ours come first, so that the user's own options win. */
static void prepend(const char *name, const char *options)
{
	const char *value = env__value(environ, name);
	char *changed = malloc(strlen(options) + strlen(value) + 2);

	if (!changed)
		return;
	stpcpy(stpcpy(stpcpy(changed, options), *value ? " " : ""), value);
	setenv(name, changed, 1);
	free(changed);
}

/* Lists, here and below, end with NULL. */
static bool has_any(const char *text, const char *const *parts)
{
	for (; *parts; parts++) {
		if (strstr(text, *parts))
			return true;
	}
	return false;
}

static bool is_any(const char *word, const char *const *words)
{
	while (*words && strcmp(word, *words))
		words++;
	return *words;
}

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A pipe or a device cannot be looked into without harm, so it may have anything. */
static bool file_may_have(const char *path, const char *const *parts)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *text = fd < 0 ? NULL : calloc(1, MAX_OPTION_FILE + 1);
	bool found = text && (pread(fd, text, MAX_OPTION_FILE, 0) < 0 ? errno == ESPIPE :
									has_any(text, parts));

	free(text);
	if (fd >= 0)
		close(fd);
	return found;
}

static bool args__have(char *const *args, const char *const *parts)
{
	for (; *args; args++) {
		if (has_any(*args, parts))
			return true;
	}
	return false;
}

static bool node__has(char *const *args, const char *const *parts)
{
	return args__have(args, parts) || has_any(env__value(environ, "NODE_OPTIONS"), parts);
}

/* The variable would win over the setting in such a file. */
static bool node__has_options_in_file(char *const *args)
{
	for (; *args && !env__find(environ, "NODE_OPTIONS"); args++) {
		const char *equals = strchr(*args, '='), *path = equals ? equals + 1 : args[1];

		if (!strncmp(*args, "--env-file", strlen("--env-file")) && path &&
		    file_may_have(path, LIST("NODE_OPTIONS")))
			return true;
	}
	return false;
}

static const char *node__switches(char *const *args)
{
	static const char interpreted[] = "--interpreted-frames-native-stack";

	if (node__takes(interpreted))
		return NODE_SWITCHES;
	if (!args__have(args, LIST(interpreted)))
		guard__report(GUARD_NODE_OLD);
	return OLD_NODE_SWITCHES;
}

/* If Node.js cannot write its files, it dies or logs to standard output. */
static void guard_node(char *const *args)
{
	bool users_own = node__has(args, LIST("--perf-prof", "--perf-basic-prof", "--perf_"));
	bool drops_log = !users_own && !node_args__ask_for_log((const char *const *)args) &&
			 !has_any(env__value(environ, "NODE_OPTIONS"), LIST("--prof", "--log"));

	if (users_own)
		guard__report(GUARD_NODE_USERS_OWN);
	if (!can_create_files("/tmp") || (!drops_log && !can_create_files("."))) {
		guard__report(GUARD_NODE_UNWRITABLE);
	} else if (node__has(args, LIST("--jitless", "--snapshot-blob", "--build-snapshot"))) {
		guard__report(GUARD_NODE_REFUSES);
	} else if (node__has_options_in_file(args)) {
		guard__report(GUARD_NODE_ENV_FILE);
	} else if (is_noexec(users_own ? "." : "/tmp") && access(OWN_DESCRIPTORS, R_OK)) {
		guard__report(GUARD_NODE_NOEXEC);
	} else if (!node__takes("--perf-prof") || !node__takes("--perf-basic-prof")) {
		if (!users_own)
			guard__report(GUARD_NODE_TOO_OLD);
	} else {
		guard.node_switches = node__switches(args);
		prepend("NODE_OPTIONS", guard.node_switches);
		guard.moves_node_dump = !users_own;
		guard.drops_node_log = drops_log;
	}
}

static bool jvm__has(char *const *args, const char *const *parts)
{
	for (char *const *arg = args; *arg; arg++) {
		if (**arg == '@' && file_may_have(*arg + 1, parts))
			return true;
	}
	return args__have(args, parts) ||
	       has_any(env__value(environ, "JAVA_TOOL_OPTIONS"), parts) ||
	       has_any(env__value(environ, "JDK_JAVA_OPTIONS"), parts) ||
	       has_any(env__value(environ, "_JAVA_OPTIONS"), parts);
}

/* Scripts read the first line that this prints, which would be about our options. */
static bool jvm__only_says_its_version(char *const *args)
{
	for (args += !!*args; *args && **args == '-'; args++) {
		if (is_any(*args, LIST("-version", "--version")))
			return true;
		args += args[1] &&
			is_any(*args, LIST("-cp", "-classpath", "--class-path", "-p",
					   "--module-path", "--add-modules", "--add-opens",
					   "--add-exports", "--add-reads", "--patch-module"));
	}
	return false;
}

/* A JVM does not start if it cannot open its agent, or has one while it archives classes. */
static void guard_jvm(char *const *args, const char *agent)
{
	const char *switches = JVM_FALLBACK;

	if (jvm__only_says_its_version(args))
		return;
	if (jvm__has(args, LIST("PerfMap", "jvmti.so")))
		guard__report(GUARD_JVM_USERS_OWN);
	if (jvm__has(args, LIST("jvmti.so"))) {
		if (!jvm__has(args, LIST("PreserveFramePointer")))
			prepend("JAVA_TOOL_OPTIONS", JVM_FRAME_POINTER);
		return;
	}
	if (jvm__has(args, LIST("-Xshare:dump", "ArchiveClassesAtExit", "AutoCreateSharedArchive",
				"RecordDynamicDumpInfo", "-XX:AOTMode", "-XX:AOTCacheOutput")))
		guard__report(GUARD_JVM_ARCHIVES);
	else if (!strpbrk(agent, "=\"'") && !access(agent, R_OK))
		switches = guard.jvm_switches;
	prepend("JAVA_TOOL_OPTIONS", switches);
}

/* An emulator without the JIT refuses the switch. With it, the JIT writes to code in place. */
static void guard_erlang(char *const *args)
{
	if (!strstr(env__value(environ, "ERL_AFLAGS"), ERLANG_SWITCHES))
		return;
	if (args__have(args, LIST("-emu_flavor")) ||
	    strstr(env__value(environ, "ERL_FLAGS"), "-emu_flavor") || !erlang__has_jit(*args))
		guard__report(GUARD_ERLANG_NO_JIT);
	else if (!can_make_code(ERLANG_CODE_PROT))
		guard__report(GUARD_ERLANG_NO_CODE);
	else
		return;
	env__remove(environ, "ERL_AFLAGS", ERLANG_SWITCHES);
}

/* Its own options come before the script, and some letters take the rest of the word or the next.
 */
static bool python__ignores_environment(char *const *args)
{
	bool ignores = false;

	for (args += !!*args; *args && **args == '-'; args++) {
		const char *letter = *args + 1;

		for (; *letter && !strchr("-cmXW", *letter); letter++)
			ignores |= *letter == 'I' || *letter == 'E';
		if (*letter == 'c' || *letter == 'm')
			break;
		if (*letter != 'X' && *letter != 'W')
			continue;
		if (!strncmp(letter[1] ? letter + 1 : args[1] ?: "", "perf", strlen("perf")))
			return false;
		args += !letter[1] && args[1];
	}
	return ignores;
}

static void python__switch_off(enum guard_report why)
{
	env__unset(environ, "PYTHONPERFSUPPORT");
	env__unset(environ, "PYTHON_PERF_JIT_SUPPORT");
	guard__report(why);
}

static void guard_python(char *const *args)
{
	if (!env__find(environ, PYTHON_SWITCHES_ARE_OURS))
		return;
	if (python__ignores_environment(args)) {
		guard__report(GUARD_PYTHON_ISOLATED);
	} else if (!strcmp(env__value(environ, "PYTHON_JIT"), "1")) {
		/* The switches would turn its own JIT off. */
		python__switch_off(GUARD_PYTHON_JIT);
	} else if (!can_make_code(PYTHON_CODE_PROT)) {
		python__switch_off(GUARD_PYTHON_NO_CODE);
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
	memcpy(guard.path, start, end - start);
	return true;
}

static bool is_loaded_just_once(void)
{
	const char *list = env__value(environ, "LD_PRELOAD");
	size_t len = strlen(JUST_THIS_ONCE ":");

	return !strncmp(list, JUST_THIS_ONCE ":", len) && !strcmp(list + len, guard.path);
}

static void guard_runtimes(char *const *args)
{
	char agent[PATH_MAX + sizeof(JVM_AGENT)];

	stpcpy(stpcpy(agent, guard.path) - strlen(JIT_GUARD), JVM_AGENT);
	stpcpy(stpcpy(stpcpy(guard.jvm_switches, JVM_FRAME_POINTER " -agentpath:"), agent),
	       "=guarded");
	/* A script that finds a variable set does not give it its default. */
	guard__strip(environ);
	env__remove(environ, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
	if (is_loaded_just_once())
		env__unset(environ, "LD_PRELOAD");
	if (node_module_register)
		guard_node(args);
	if (JLI_Launch || JNI_CreateJavaVM)
		guard_jvm(args, agent);
	if (*args && strstr(*args, "/erlexec"))
		guard_erlang(args);
	if (Py_BytesMain)
		guard_python(args);
}

/* Only glibc passes arguments to a constructor. */
__attribute__((constructor)) static void guard_start(int argc __attribute__((unused)), char **argv)
{
	int saved = errno;

	guard__prepare_exec();
	guard__prepare_files();
	guard__prepare_marker();
	if (find_own_path())
		guard_runtimes(gnu_get_libc_version && argv ? argv : (char *[]){ NULL });
	errno = saved;
}

/* For a program that is not started through execve(). */
__exported const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return ASAN_ALLOW_PRELOAD;
}
